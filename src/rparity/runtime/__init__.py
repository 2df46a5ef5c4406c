"""The private R: its pins, its installation, and the worker processes that run it."""
