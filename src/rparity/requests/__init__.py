"""YAML requests: named steps, each a call of a public function or method."""

from rparity.requests.run import Run, run_request

__all__ = ["Run", "run_request"]
