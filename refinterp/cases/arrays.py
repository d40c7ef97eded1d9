"""Arrays in and out: all that the other layers need of this package's array code."""

from refinterp.cases.binding import bind_inputs, bind_results
from refinterp.cases.files import plain, read_arrays, write_arrays
from refinterp.cases.literals import parse_inputs

__all__ = [
    "bind_inputs",
    "bind_results",
    "parse_inputs",
    "plain",
    "read_arrays",
    "write_arrays",
]
