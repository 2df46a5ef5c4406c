"""Marginal effects and means, moderation, correlation and smoothing."""
