"""Where a published set lives."""
