"""MLIR's parser in a child process, for input that could take our own down with it."""

import os
import subprocess
from pathlib import Path

from iree.compiler import _mlir_libs


def reprint(source: bytes, seconds: float | None = None) -> subprocess.CompletedProcess[bytes]:
    """With no pass named, `iree-opt` only parses, verifies and prints."""
    return subprocess.run(
        [Path(_mlir_libs.__file__).with_name("iree-opt"), "--mlir-disable-threading"],
        input=source,
        capture_output=True,
        timeout=seconds,
        env=os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"},  # naming a crash's frames is slow
    )
