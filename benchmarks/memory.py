"""The peak memory of whole commands, and how soon a limit refuses what is past it.

python benchmarks/memory.py

It writes about 3 GB of temporary files.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from builder import Builder
from families import families
from ops import prepared

MIB = 2**20
# A small process of its own does the measuring: a child's peak starts from its parent's.
_MEASURE = """import resource as r, subprocess as s, sys
status = s.run(sys.argv[1:], capture_output=True).returncode
used = r.getrusage(r.RUSAGE_CHILDREN)
print(status, used.ru_maxrss * 1024, round(used.ru_utime + used.ru_stime))"""
_ENDLESS = """func.func @main(%x: {T}) -> {T} {
  %true = arith.constant true
  %r = scf.while (%a = %x) : ({T}) -> {T} { scf.condition(%true) %a : {T} } do {
  ^bb0(%a: {T}):
    %b = arith.mulf %a, %x : {T}
    scf.yield %b : {T} }
  return %r : {T}
}"""


def measured(*arguments):
    """The command's exit status, its peak in bytes, and its CPU seconds."""
    command = [Path(sys.executable).with_name("refinterp"), *arguments]
    return map(int, subprocess.check_output([sys.executable, "-c", _MEASURE, *command]).split())


def write_case(folder, text, inputs, outputs=()):
    (folder / "dispatch.mlir").write_text(text)
    np.savez(folder / "in.npz", *inputs)
    np.savez(folder / "actual.npz", *outputs)


def last_layer(folder):
    f, words = Builder(), 128256
    x = f.normal(1, 4096, element="f16")
    rows = [(f.random.standard_normal((64, words), np.float32) / 64).astype(np.float16) for _ in range(64)]
    weights = f.argument(np.concatenate(rows), "f16")
    result = f.into("linalg.matmul", [x, weights], [f.filled(0.0, (1, words), "f16")])
    total = np.zeros((1, words), np.float16)
    for part, block in zip(np.split(f.inputs[0], 64, axis=1), rows, strict=True):
        total += (np.float32(part) @ np.float32(block)).astype(np.float16)
    write_case(folder, f.text(result), f.inputs, [total])
    status, peak, seconds = measured("compare", folder)
    print(f"1x4096x{words} in f16: exit {status}, {peak / MIB:,.0f} MiB (limit 4,096), {seconds} s")
    return status == 0 and peak < 4096 * MIB


def under_a_cap(folder):
    """Each family at ten times its size, under a limit that it can barely meet, or cannot."""
    write_case(folder, _ENDLESS.replace("{T}", "f32"), [np.float32(1)])
    _, idle, _ = measured("run", folder, "--max-steps=1")
    rows = []
    for family in families():
        text, inputs, _, outputs = prepared(family, 10)
        write_case(folder, text, inputs, [np.float32(x) if x.dtype.kind == "V" else x for x in outputs])
        cap = max(128 * MIB, 2 * sum(x.nbytes for x in (*inputs, *outputs)))
        for command in (["run", f"--output={folder / 'out.npz'}"], ["compare"]):
            status, peak, _ = measured(*command, folder, f"--max-memory={cap}")
            rows.append(((peak - idle) / cap, f"{command[0]} of {family.name}", status))
    for share, name, status in sorted(rows, reverse=True)[:5]:
        print(f"{name}: exit {status}, {share:.2f} of --max-memory (limit 1.5)")
    refused = sum(status == 2 for *_, status in rows)
    print(f"{refused} of {len(rows)} were refused. With no array, a command takes {idle / MIB:.0f} MiB")
    return max(rows)[0] <= 1.5 and all(status in (0, 2, 3) for *_, status in rows)


def endless(folder, shape):
    type_ = f"tensor<{''.join(f'{size}x' for size in shape)}f32>"
    write_case(folder, _ENDLESS.replace("{T}", type_), [np.ones(shape, np.float32)])
    status, _, seconds = measured("run", folder, f"--output={folder / 'out.npz'}")
    print(f"an endless loop over a {type_}: exit {status} after {seconds} s (limit 30)")
    return status == 2 and seconds <= 30


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        met = [last_layer(Path(scratch)), *(endless(Path(scratch), shape) for shape in ((), (2048, 2048)))]
        met.append(under_a_cap(Path(scratch)))
    sys.exit(not all(met))
