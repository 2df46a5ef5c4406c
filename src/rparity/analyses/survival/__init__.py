"""Survival curves and their tests."""
