"""Exports and columns of work in progress, by area."""
