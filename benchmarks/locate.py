"""What `locate` costs, against compiling the same model once, and how it grows with a model's depth.

    python benchmarks/locate.py                    the figures for depth
    python benchmarks/locate.py DIR... [--backend SPEC]

Each DIR holds `model.onnx` and `in.npz`, as `benchmarks/pretrained.py` writes them.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from timing import report

from refinterp.backends import resolve

SIDE = 512  # each tensor of the deep model takes 1 MiB


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak: float  # MiB, of the largest process


def cost_of(*commands):
    started, cpu, peak = time.perf_counter(), 0.0, 0.0
    for command in commands:
        child = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(child.pid, 0)
        if os.waitstatus_to_exitcode(status) != 0:
            sys.exit(f"exit status {os.waitstatus_to_exitcode(status)}: {' '.join(map(str, command))}")
        cpu, peak = cpu + usage.ru_utime + usage.ru_stime, max(peak, usage.ru_maxrss / 1024)
    return Cost(time.perf_counter() - started, cpu, peak)


def locating(model, inputs, spec, scratch):
    words = ["locate", model, "--inputs", inputs, "--backend", spec, "--out", scratch / "out"]
    return cost_of([sys.executable, "-m", "refinterp", *words])


def against_compiling(folder, spec, scratch):
    compiler = resolve(spec).compiler
    importer = [sys.executable, "-m", "iree.compiler.tools.import_onnx", "--opset-version=17"]
    once = cost_of(
        [*importer, folder / "model.onnx", "-o", scratch / "model.mlir"],
        [compiler.toolchain.compiler, scratch / "model.mlir", *compiler.flags, "-o", scratch / "model.vmfb"],
    )
    located = locating(folder / "model.onnx", folder / "in.npz", spec, scratch)
    for unit in ("wall", "cpu"):
        baseline, ours = getattr(once, unit), getattr(located, unit)
        print(
            f"{folder.name}  {unit:4}  compile {baseline:.1f} s  locate {ours:.1f} s  {ours / baseline:.1f}x"
        )


def deep_model(depth):
    tensor = f"tensor<{SIDE}x{SIDE}xi32>"
    layers = "".join(
        f"""  %x{n + 1} = flow.dispatch.region -> ({tensor}) {{
    %y = arith.muli %x{n}, %x0 : {tensor}
    flow.return %y : {tensor}
  }}
"""
        for n in range(depth)
    )
    return f"func.func @main(%x0: {tensor}) -> {tensor} {{\n{layers}  return %x{depth} : {tensor}\n}}\n"


def memory_by_depth(spec, scratch):
    np.savez(scratch / "in.npz", np.random.default_rng(0).choice(np.int32([-1, 1]), (SIDE, SIDE)))
    for depth in (8, 64):
        (scratch / "deep.mlir").write_text(deep_model(depth))
        peak = locating(scratch / "deep.mlir", scratch / "in.npz", spec, scratch).peak
        print(
            f"{depth:3} dispatches, {depth * 3:4} MiB captured: the largest process peaks at {peak:.0f} MiB"
        )


def products(depth):
    tensor = "tensor<32x32xi32>"
    layers = "".join(
        f"  %x{n + 1} = linalg.matmul ins(%x{n}, %x0 : {tensor}, {tensor}) "
        f"outs(%zero : {tensor}) -> {tensor}\n"
        for n in range(depth)
    )
    zero = f"  %zero = arith.constant dense<0> : {tensor}\n"
    return f"func.func @main(%x0: {tensor}) -> {tensor} {{\n{zero}{layers}  return %x{depth} : {tensor}\n}}\n"


def time_by_depth(spec, scratch, depth):
    """In CPU time, the compiler's included."""
    np.savez(scratch / "in.npz", np.random.default_rng(0).integers(2**20, size=(32, 32), dtype=np.int32))
    times = []
    for dispatches in (depth, 10 * depth):
        (scratch / "deep.mlir").write_text(products(dispatches))
        times.append(locating(scratch / "deep.mlir", scratch / "in.npz", spec, scratch).cpu)
    return report(f"{10 * depth} dispatches / {depth}", times[1], times[0], 12)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, metavar="DIR")
    parser.add_argument("--backend", default="llvm-cpu")
    parser.add_argument("--depth", type=int, default=100, help="of the smaller model that is timed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for folder in options.folders:
            against_compiling(folder, options.backend, Path(scratch))
        if not options.folders:
            memory_by_depth(options.backend, Path(scratch))
            sys.exit(not time_by_depth(options.backend, Path(scratch), options.depth))


if __name__ == "__main__":
    main()
