"""The interpreter against hand-written numpy, the cost of bounds, start-up, and peak memory."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from timing import best_of, report

import refinterp
from refinterp.interpreter import Settings, evaluate
from refinterp.interpreter.targets import accuracy_of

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


def convolve(image, filters):
    """im2col, then one float64 matrix product."""
    windows = sliding_window_view(image[0], (3, 3), (1, 2)).transpose(0, 3, 4, 1, 2)
    return filters.reshape(64, -1) @ windows.reshape(64 * 9, -1)


def contractions():
    small = RANDOM.integers(-128, 128, (2, 512, 512), np.int8)
    square = "512x512xf32"
    cases = {
        "matmul 512^3 f32": (
            reduction("linalg.matmul", square, square, square, 0.0),
            normal(2, 512, 512),
            np.matmul,
        ),
        "matmul 512^3 i8 into i32": (
            reduction("linalg.matmul", "512x512xi8", "512x512xi8", "512x512xi32", 0),
            small,
            np.matmul,
        ),
        "conv 1x64x56x56 by 64x64x3x3": (
            reduction("linalg.conv_2d_nchw_fchw", "1x64x56x56xf32", "64x64x3x3xf32", "1x64x54x54xf32", 0.0),
            (normal(1, 64, 56, 56), normal(64, 64, 3, 3)),
            convolve,
        ),
    }
    for name, (text, inputs, by_hand) in cases.items():
        yield from contraction(name, refinterp.load(text), list(inputs), by_hand)


def contraction(name, program, inputs, by_hand):
    wide = [x.astype(np.float64) for x in inputs]
    np.testing.assert_allclose(refinterp.run(program, inputs)[0].ravel(), by_hand(*wide).ravel(), 1e-6)

    def plain():
        return refinterp.run(program, inputs)

    def bounded():
        return evaluate(program.entry(), inputs, Settings(accuracy_of("cpu")))

    ours, blas = best_of(40, plain, lambda: by_hand(*wide))
    yield report(f"{name} / float64 BLAS", ours, blas, 2)
    # Timed apart: what the bounds free goes back to the system, and a plain run after them would pay for it.
    yield report(f"{name}, bounds / plain", *best_of(40, bounded), ours, 5)


# Each op takes the last value, and one of the two inputs if it needs a second operand.
ARITHMETIC = [
    ("arith.mulf", np.multiply),
    ("arith.addf", np.add),
    ("math.absf", np.abs),
    ("math.sqrt", np.sqrt),
    ("arith.subf", np.subtract),
    ("arith.maximumf", np.maximum),
    ("arith.divf", np.divide),
    ("arith.negf", np.negative),
    ("arith.addf", np.add),
    ("arith.minimumf", np.minimum),
]


def elementwise(name, steps, limit):
    tensor = "tensor<2048x2048xf32>"
    identity = "affine_map<(i, j) -> (i, j)>"
    body = "\n".join(
        f"%v{n + 1} = {op} %v{n}{f', %in{n % 2}' if function.nin == 2 else ''} : f32"
        for n, (op, function) in enumerate(steps)
    ).replace("%v0", "%in1")
    program = refinterp.load(f"""
    func.func @main(%a: {tensor}, %b: {tensor}) -> {tensor} {{
      %empty = tensor.empty() : {tensor}
      %r = linalg.generic {{indexing_maps = [{identity}, {identity}, {identity}],
          iterator_types = ["parallel", "parallel"]}}
          ins(%a, %b : {tensor}, {tensor}) outs(%empty : {tensor}) {{
      ^bb0(%in0: f32, %in1: f32, %out: f32):
        {body}
        linalg.yield %v{len(steps)} : f32
      }} -> {tensor}
      return %r : {tensor}
    }}""")
    inputs = list(np.abs(normal(2, 2048, 2048)) + 1)

    def by_hand():
        value = inputs[1]
        for n, (_, function) in enumerate(steps):
            value = function(*(value, inputs[n % 2])[: function.nin])
        return value

    np.testing.assert_allclose(refinterp.run(program, inputs)[0], by_hand(), atol=1e-4)
    return report(
        f"{name}, 4M elements / numpy",
        *best_of(9, lambda: refinterp.run(program, inputs), by_hand),
        1.5,
    )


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
        met = [*contractions(), elementwise("20 arithmetic ops", 2 * ARITHMETIC, 1.5)]
        # The reference takes tanh in float64 to round it correctly, which numpy's float32 tanh does not do.
        elementwise("18 arithmetic ops and 2 tanh", 2 * [*ARITHMETIC[:9], ("math.tanh", np.tanh)], 1.5)
        met += [start_up(Path(scratch)), max_plus(Path(scratch))]
    sys.exit(not all(met))
