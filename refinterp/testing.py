"""For pytest and its kin."""

from collections.abc import Sequence
from typing import TypedDict, Unpack

from refinterp.api import FilePath, Source, Values, check, compare
from refinterp.checking import Check
from refinterp.oracle import Judgement

__all__ = ["assert_correct"]


class _Reading(TypedDict, total=False):
    """The options that `check` and `compare` share."""

    function: str | None
    resources: FilePath | None
    max_memory: int | str | None
    max_steps: int | None


def assert_correct(
    program: Source,
    inputs: Values | None = None,
    outputs: Values | None = None,
    *,
    backends: str | Sequence[str] | None = None,
    flags: str | Sequence[str] = (),
    seed: int = 0,
    device: str | int | None = None,
    timeout: float | None = None,
    **reading: Unpack[_Reading],
) -> None:
    """Raises `AssertionError` unless the verdict is `exact` or `rounding` on every one of `backends`.

    If `outputs` are given, nothing is compiled: they are judged by each backend's accuracy table.
    """
    __tracebackhide__ = True
    findings: Sequence[Check | Judgement]
    if outputs is None:
        findings = check(
            program, inputs, backends, flags=flags, seed=seed, device=device, timeout=timeout, **reading
        ).checks
    else:
        specs: Sequence[str | None] = [backends] if isinstance(backends, str) else backends or [None]
        findings = [compare(program, inputs, outputs, backend=spec, flags=flags, **reading) for spec in specs]
    if problems := [finding.describe() for finding in findings if not finding]:
        raise AssertionError("\n".join(problems))
