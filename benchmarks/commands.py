"""What a command costs before it does any work, and the peak memory of a reduction that BLAS cannot do."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import best_of, report

RANDOM = np.random.default_rng(0)


def reduction(op, a, b, result, start, attributes="", body=""):
    element = result.rpartition("x")[2]
    return f"""
    func.func @main(%a: tensor<{a}>, %b: tensor<{b}>) -> tensor<{result}> {{
      %start = arith.constant {start} : {element}
      %empty = tensor.empty() : tensor<{result}>
      %init = linalg.fill ins(%start : {element}) outs(%empty : tensor<{result}>) -> tensor<{result}>
      %r = {op} {attributes} ins(%a, %b : tensor<{a}>, tensor<{b}>) outs(%init : tensor<{result}>)
          {body} -> tensor<{result}>
      return %r : tensor<{result}>
    }}"""


def normal(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def run_command(folder, text, inputs):
    (folder / "f.mlir").write_text(text)
    np.savez(folder / "in.npz", *inputs)
    command = [Path(sys.executable).with_name("refinterp"), "run", folder / "f.mlir"]
    return [*command, "--inputs", folder / "in.npz", "--output", folder / "out.npz"]


def start_up(folder):
    square = "4x4xf32"
    ours = run_command(folder, reduction("linalg.matmul", square, square, square, 0.0), normal(2, 4, 4))
    imports = [sys.executable, "-c", "import numpy, iree.compiler.ir"]
    runs = [lambda c=c: subprocess.run(c, check=True, capture_output=True) for c in (ours, imports)]
    return report("refinterp run, small file / importing its libraries", *best_of(9, *runs), 2)


def max_plus(folder):
    maps = ", ".join(f"affine_map<(i, j, k) -> ({results})>" for results in ("i, k", "k, j", "i, j"))
    attributes = f'{{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel", "reduction"]}}'
    body = """{ ^bb0(%x: f32, %y: f32, %best: f32):
      %sum = arith.addf %x, %y : f32
      %larger = arith.maximumf %best, %sum : f32
      linalg.yield %larger : f32 }"""
    square, (a, b) = "512x512xf32", normal(2, 512, 512)
    text = reduction("linalg.generic", square, square, square, "0xFF800000", attributes, body)
    # A small process of its own does the measuring: a child's peak starts from its parent's.
    measure = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, capture_output=True);"
    )
    measure += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    peak = (
        int(subprocess.check_output([sys.executable, "-c", measure, *run_command(folder, text, (a, b))]))
        / 1e3
    )
    np.testing.assert_array_equal(np.load(folder / "out.npz")["result0"][7], (a[7, :, None] + b).max(0))
    print(f"max-plus 512^3: the process peaks at {peak:.0f} MB (limit 500); its iteration space is 537 MB")
    return peak < 500


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        met = [start_up(Path(scratch)), max_plus(Path(scratch))]
    sys.exit(not all(met))
