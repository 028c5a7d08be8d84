"""Layered configuration, and the models that check it."""
