"""Path models, factor analysis and structural equations, by lavaan."""
