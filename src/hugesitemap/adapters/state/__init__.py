"""The state file: its schema, and one module for each table's owner."""
