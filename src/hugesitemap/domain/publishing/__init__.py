"""The published set: its names, shards and marks, and how it may change."""
