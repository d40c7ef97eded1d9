"""Telling an error that costs one case from one that ends the campaign."""

import errno
import os
import re
import shutil
import tempfile
import traceback
from pathlib import Path

from refinterp.backends.choice import FlagError
from refinterp.errors import InputError, MachineError

from ..reduce.diagnostics import normalised
from .records import Fault

_NO_SPACE = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), os.strerror(errno.EFBIG))
_LEAST_SPACE = 1 << 20  # bytes; a tool that runs out does not always say so
_PLACE = re.compile(r"^\S+:\d+: ")


class FatalError(InputError):
    """Every later unit would fail in the same way, so the campaign has to stop."""


def fault_of(error: BaseException, where: str) -> Fault:
    """Raises `FatalError` instead if the error has nothing to do with one case."""
    if isinstance(error, FatalError | FlagError | MachineError):
        raise FatalError(str(error)) from error
    require_space(str(error))
    summary = normalised(f"{type(error).__name__}: {_PLACE.sub('', str(error))}".partition("\n")[0])
    return Fault(summary, f"{where}\n{''.join(traceback.format_exception(error, limit=-8))}")


def require_space(message: str) -> None:
    """A compiler that cannot write its output has not failed."""
    scratch = Path(tempfile.gettempdir())
    full = _NO_SPACE[0] if shutil.disk_usage(scratch).free < _LEAST_SPACE else None
    if reason := next((reason for reason in _NO_SPACE if reason in message), full):
        raise FatalError(f"cannot write in {scratch}: {reason}")
