"""Everything that touches files, networks, databases or the terminal."""
