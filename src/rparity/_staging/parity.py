from rparity.parity.comparison import Comparison, compare
from rparity.parity.drift import Drift, check_reference
from rparity.parity.own_code import evaluate_r
from rparity.parity.recording import record
from rparity.parity.reference import Reference
from rparity.parity.storage import read_reference

__all__ = [
    "Comparison",
    "Drift",
    "Reference",
    "check_reference",
    "compare",
    "evaluate_r",
    "read_reference",
    "record",
]

GLOSSARY: dict[str, str] = {}
