"""One module for each command. Each exposes `command`, and imports what is costly only when it runs."""
