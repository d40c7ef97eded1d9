"""Which further flags a compiler can be given."""

from functools import lru_cache

from refinterp.backends.iree.compiler import Compiler
from refinterp.backends.iree.flags import flag_name


@lru_cache(maxsize=64)
def open_flags(compiler: Compiler, flags: tuple[str, ...]) -> tuple[str, ...]:
    """Each is tried beside those before it, since a release may have a flag, and yet lack its value."""
    settled, kept = set(map(_matter, compiler.flags)), list[str]()
    for flag in flags:
        is_open = flag_name(flag) in compiler.toolchain.options and _matter(flag) not in settled
        if is_open and compiler.trial(*kept, flag, "--compile-to=input")[0].ok:
            kept.append(flag)
    return tuple(kept)


def _matter(flag: str) -> tuple[str, ...]:
    """Flags that end alike settle one matter at different stages, as the three of `data-tiling` do."""
    return tuple(flag_name(flag).split("-")[-2:])
