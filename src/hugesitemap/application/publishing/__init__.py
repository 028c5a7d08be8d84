"""The steps of `generate`, from a sorted stream of entries to a set that is ready to go live."""
