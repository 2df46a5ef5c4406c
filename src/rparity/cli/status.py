"""The command's exit statuses."""

MISMATCH = 1
BAD_INPUT = 2
FAILURE = 3
