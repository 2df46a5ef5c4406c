"""Tests and analyses of fits, one family of them in each module."""
