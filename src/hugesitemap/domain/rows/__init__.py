"""Rows as lists, queries and programs give them, and the one normaliser."""
