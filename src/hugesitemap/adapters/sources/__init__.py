"""Sources of entries other than a plain directory walk."""
