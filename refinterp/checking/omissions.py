"""What a user asked to have checked, and the reader had to leave out. It earns no pass."""

from refinterp.ir.program import Program


def omissions(program: Program, function: str | None) -> tuple[str, ...]:
    """A line for each piece or function that was skipped. Whoever names a function asks for no other."""
    return () if function else program.skipped
