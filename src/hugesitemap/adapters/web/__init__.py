"""Talking to web servers. Importing this package does not import aiohttp."""
