"""One table of how IR was spelled in older releases. It runs forwards and backwards.

`rows` says what a row is. Each other file holds the rows of some dialects, oldest change first.
"""

from refinterp.ir.lexical import mask
from refinterp.ir.spellings import core, dispatch, encodings, hal, linalg, linalg_ext, tensor, tosa, tuning
from refinterp.ir.spellings.rows import Spelling


def release_order(release: str) -> tuple[int, ...]:
    """A key that sorts releases by age: the dated ones came before 2.9.0."""
    numbers = tuple(int(part) for part in release.partition("rc")[0].split(".") if part.isdigit())
    return (0, *numbers) if numbers and numbers[0] > 20000000 else (1, *numbers)


_GROUPS = (core, tensor, encodings, linalg, linalg_ext, tosa, dispatch, tuning, hal)
TABLE: tuple[Spelling, ...] = tuple(
    sorted((row for group in _GROUPS for row in group.ROWS), key=lambda row: release_order(row.since))
)


def upgrade_code(code: str) -> tuple[str, list[Spelling]]:
    """Masked code in today's spelling, and the rows that changed it."""
    upgraded, used = code, []
    for row in TABLE:
        if row.up and (respelled := row.up(upgraded)) != upgraded:
            upgraded = respelled
            used.append(row)
    # Where nothing else is old, a target that does not parse is a mistake.
    return (code, []) if used == [tuning.STALE_TARGETS] else (upgraded, used)


def downgrade(text: str, release: str) -> str:
    """Today's `text` as `release` spells it. What that release cannot say at all is left as it is."""
    masked = mask(text)
    code = masked.code
    for row in reversed(TABLE):
        if row.down and release_order(release) < release_order(row.since):
            code = row.down(code)
    return text if code == masked.code else masked.restore(code)
