"""Checks of results against published and recorded numbers."""
