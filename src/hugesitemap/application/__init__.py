"""Use cases, orchestrated over ports."""
