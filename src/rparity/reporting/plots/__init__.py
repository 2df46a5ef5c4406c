"""Plots of finished tables. Each takes matplotlib axes, or makes its own, and returns them."""
