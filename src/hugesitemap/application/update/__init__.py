"""An update: a full run that looked at less. Changed rows are laid over the shards that they fall in."""
