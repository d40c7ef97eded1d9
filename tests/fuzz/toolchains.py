"""Toolchain folders that wrap the real tools and give them a bug."""

import shlex

from refinterp.backends.iree.toolchains import find_toolchain


def wrapped(folder, *, before_compile="", after_run=""):
    """A SPEC whose tools run these shell lines. `$1` is the compiler's source file."""
    real = find_toolchain(None)
    folder.mkdir(exist_ok=True)
    scripts = {
        "iree-compile": f'if [ -f "$1" ]; then :\n{before_compile}\nfi\nexec {shlex.quote(str(real.compiler))} "$@"',
        "iree-run-module": f'{shlex.quote(str(real.runner))} "$@" || exit\n{after_run}',
    }
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return f"llvm-cpu@{folder}"


def miscompiling(folder, swaps):
    """It compiles each op in `swaps` as another."""
    script = "; ".join(f"s/{old}/{new}/" for old, new in swaps.items())
    return wrapped(folder, before_compile=f'sed "{script}" "$1" > "$1.new" && mv "$1.new" "$1"')


def corrupting(folder):
    """It overwrites the last byte of every result."""
    overwrite = (
        'printf "\\133" | dd of="$file" bs=1 seek=$(($(wc -c < "$file") - 1)) conv=notrunc 2> /dev/null'
    )
    loop = f"for word; do case $word in --output=@*) file=${{word#--output=@}}; {overwrite};; esac; done"
    return wrapped(folder, after_run=loop)
