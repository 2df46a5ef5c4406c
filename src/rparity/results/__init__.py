"""What every result is, and the script that reproduces it."""

from rparity.results.description import Description, with_facts
from rparity.results.result import Headed, Result, description_of, table
from rparity.results.standalone import Computation

__all__ = [
    "Computation",
    "Description",
    "Headed",
    "Result",
    "description_of",
    "table",
    "with_facts",
]
