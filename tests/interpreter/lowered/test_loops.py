"""Loops that are tried side by side end as Python's own loops do, whatever depends on what."""

import random
import subprocess
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from iree.compiler import _mlir_libs

import refinterp
from refinterp.errors import LimitError, UndefinedBehaviorError
from refinterp.interpreter import evaluate, grid, loops
from tests.interpreter.running import poisoned
from tests.interpreter.test_parallel import LAYOUT

SIZE, M, T = 64, "memref<64xi32>", "tensor<64xi32>"
X = np.arange(SIZE, dtype=np.int32) ** 2 % 23
# Where a statement reads or writes, in MLIR's and in Python's spelling alike but for `mod`.
PLACES = ["i", "j", "i * 8 + j", "i * 8 + j", "i * 8 + j", "i * 8 + j + 1", "i * 8", "0", "(i + j) mod 3"]


def kernel(body):
    return f"""func.func @main() attributes {{hal.executable.target = #hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">}} {{
      {"  ".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 5, 6))}  %three = arith.constant 3 : i32
      %in = hal.interface.binding.subspan layout({LAYOUT}) binding(0) flags(ReadOnly) : {M}
      %out = hal.interface.binding.subspan layout({LAYOUT}) binding(1) : {M}
      %scratch = memref.alloca() : {M}
      memref.copy %in, %out : {M} to {M}  memref.copy %in, %scratch : {M} to {M}
      {body}
      return
    }}"""


def statements(seed, memories):
    """For before, in and after the inner loop: `target[a] = source[b] * 3 + in[c]`."""
    rng = random.Random(seed)
    return [
        [
            (rng.choice(memories), rng.choice(memories), *rng.choices(rng.sample(PLACES, 2), k=3))
            for _ in range(count)
        ]
        for count in (rng.randrange(2), rng.randrange(1, 3), rng.randrange(2))
    ]


def in_python(parts):
    memory = {"out": X.copy(), "scratch": X.copy()}

    def do(part, i, j):
        for target, source, *places in part:
            a, b, c = (eval(place.replace("mod", "%"), {"i": i, "j": j}) for place in places)
            memory[target][a : a + 1] = memory[source][b : b + 1] * 3 + X[c]

    for i in range(6):
        do(parts[0], i, 0)
        for j in range(5):
            do(parts[1], i, j)
        do(parts[2], i, 0)
    return memory


def spelled(part, tag, j, tensor=None):
    """On memrefs, or on the versions of a tensor, of which the last is given too."""
    lines = []
    for n, (target, source, *places) in enumerate(part):
        v = f"%{tag}{n}"
        lines += [
            f"{v}{k} = affine.apply affine_map<(i, j) -> ({at})>(%i, {j})"
            for k, at in zip("abc", places, strict=True)
        ]
        lines += [
            f"{v}x = tensor.extract {tensor}[{v}b] : {T}"
            if tensor
            else f"{v}x = memref.load %{source}[{v}b] : {M}",
            f"{v}y = memref.load %in[{v}c] : {M}  {v}p = arith.muli {v}x, %three : i32  {v}s = arith.addi {v}p, {v}y : i32",
            f"{v}t = tensor.insert {v}s into {tensor}[{v}a] : {T}"
            if tensor
            else f"memref.store {v}s, %{target}[{v}a] : {M}",
        ]
        tensor = tensor and f"{v}t"
    return "\n".join(lines), tensor


def on_memrefs(parts, result="out"):
    before, inside, after = (spelled(*x)[0] for x in zip(parts, "pqr", ("%c0", "%j", "%c0"), strict=True))
    return kernel(f"""scf.for %i = %c0 to %c6 step %c1 {{ {before}
      scf.for %j = %c0 to %c5 step %c1 {{ {inside} }} {after} }}  memref.copy %{result}, %out : {M} to {M}""")


NESTS = {
    "scf.for": ("scf.for %i = %c0 to %c6 step %c1", "scf.for %j = %c0 to %c5 step %c1"),
    "affine.for": ("affine.for %i = 0 to 6", "affine.for %j = 0 to 5"),
    "scf.parallel": (
        "scf.parallel (%i) = (%c0) to (%c6) step (%c1)",
        "scf.parallel (%j) = (%c0) to (%c5) step (%c1)",
    ),
    "affine.parallel": ("affine.parallel (%i) = (0) to (6)", "affine.parallel (%j) = (0) to (5)"),
}


def function(body):
    return f"""func.func @main(%x: {T}) -> {T} {{
      {"  ".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 5, 6))}  %three = arith.constant 3 : i32
      %in = bufferization.to_buffer %x read_only : {T} to {M}
      %out = memref.alloc() : {M}  %scratch = memref.alloca() : {M}
      memref.copy %in, %out : {M} to {M}  memref.copy %in, %scratch : {M} to {M}
      {body}
      %y = bufferization.to_tensor %out : {M} to {T}
      return %y : {T}
    }}"""


def in_a_function(parts, outer, inner):
    before, inside, after = (spelled(*x)[0] for x in zip(parts, "pqr", ("%c0", "%j", "%c0"), strict=True))
    return function(f"{outer} {{ {before}  {inner} {{ {inside} }} {after} }}")


def on_a_tensor(parts):
    (before, first), (inside, second) = (
        spelled(parts[0], "p", "%c0", "%u"),
        spelled(parts[1], "q", "%j", "%w"),
    )
    after, last = spelled(parts[2], "r", "%c0", "%inner")
    return kernel(f"""%x = iree_codegen.load_from_buffer %in : {M} -> {T}
      %y = scf.for %i = %c0 to %c6 step %c1 iter_args(%u = %x) -> {T} {{ {before}
        %inner = scf.for %j = %c0 to %c5 step %c1 iter_args(%w = {first}) -> {T} {{ {inside}  scf.yield {second} : {T} }}
        {after}  scf.yield {last} : {T} }}
      iree_codegen.store_to_buffer %y, %out : {T} into {M}""")


def as_branches(text):
    command = [Path(_mlir_libs.__file__).with_name("iree-opt"), "--convert-scf-to-cf", "--canonicalize"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def evaluated(text):
    entry = refinterp.load(text).entry()
    evaluation = evaluate(entry, [X] * len(entry.inputs))
    assert not poisoned(evaluation.results[0]).any()
    return evaluation


@pytest.mark.parametrize("room", [grid.ELEMENTS, 4 * SIZE], ids=["all at once", "four at a time"])
def test_loops_on_memory(room, monkeypatch):
    monkeypatch.setattr(grid, "ELEMENTS", room)
    for seed in range(60):
        parts, result = statements(seed, ["out", "scratch"]), ["out", "scratch"][seed % 3 == 0]
        found = evaluated(on_memrefs(parts, result)).results[0]
        assert found.data.tolist() == in_python(parts)[result].tolist(), seed


@pytest.mark.parametrize("cells", [2**14, 40], ids=["at once", "after a few in order"])
@pytest.mark.parametrize("nest", NESTS)
def test_loops_of_a_plain_function(nest, cells, monkeypatch):
    monkeypatch.setattr(loops, "_CELLS_A_STEP", cells)
    for seed in range(25):
        parts = statements(seed, ["out", "scratch"])
        evaluation = evaluated(in_a_function(parts, *NESTS[nest]))
        assert evaluation.results[0].data.tolist() == in_python(parts)["out"].tolist(), seed
        assert evaluation.steps == 1 + 6 + 6 * 5, seed  # the call, and each iteration


@pytest.mark.parametrize(
    "loop",
    [
        "scf.parallel (%i, %j) = (%c1, %c0) to (%c6, %c6) step (%c1, %c5)",
        "affine.parallel (%i, %j) = (1, 0) to (6, 6) step (1, 5)",
    ],
)
def test_a_parallel_loop_of_two_dimensions(loop):
    evaluation = evaluated(
        function(f"{loop} {{ {spelled([('out', 'in', 'i * 8 + j', 'i', 'j')], 'p', '%j')[0]} }}")
    )
    expected = X.copy()
    for i in range(1, 6):
        expected[[i * 8, i * 8 + 5]] = X[i] * 3 + X[[0, 5]]
    assert evaluation.results[0].data.tolist() == expected.tolist()


@pytest.mark.parametrize(
    "total",
    [
        f"""%s = affine.parallel (%j) = (0) to (%i + 1) reduce ("addi") -> i32 {{
          %v = affine.load %in[%i * 8 + %j] : {M}  affine.yield %v : i32 }}""",
        f"""%n = arith.addi %i, %c1 : index  %zero = arith.constant 0 : i32
        %s = scf.parallel (%j) = (%c0) to (%n) step (%c1) init (%zero) -> i32 {{
          %at = affine.apply affine_map<(i, j) -> (i * 8 + j)>(%i, %j)  %v = memref.load %in[%at] : {M}
          scf.reduce(%v : i32) {{ ^bb0(%a: i32, %b: i32): %c = arith.addi %a, %b : i32  scf.reduce.return %c : i32 }} }}""",
    ],
    ids=["affine", "scf"],
)
@pytest.mark.parametrize("triangular", [False, True])
def test_a_parallel_sum_in_each_iteration(total, triangular):
    total = total if triangular else total.replace("(%i + 1)", "(5)").replace("(%n)", "(%c5)")
    text = function(f"affine.for %i = 0 to 6 {{ {total}  memref.store %s, %out[%i] : {M} }}")
    sums = [X[i * 8 :][: i + 1 if triangular else 5].sum() for i in range(6)]
    assert evaluated(text).results[0].data[:6].tolist() == sums


@pytest.mark.parametrize(
    "loop", ["affine.for %i = 0 to 1000000000000", "affine.parallel (%i, %j) = (0, 0) to (1000000, 1000000)"]
)
def test_independent_iterations_past_the_limit_are_refused(loop):
    with pytest.raises(LimitError, match="--max-steps"):
        evaluated(function(f"{loop} {{ %v = memref.load %in[%c0] : {M} }}"))


def test_a_short_loop_does_not_copy_a_large_buffer():
    large = "memref<4000000xi8>"
    store = f"memref.store %one, %large[%i] : {large}"
    start = f"%large = memref.alloc() : {large}  %one = arith.constant 1 : i8  memref.store %one, %large[%c0] : {large}"
    peaks = []
    for body in (start, f"{start}  scf.for %i = %c0 to %c6 step %c1 {{ {store} }}"):
        tracemalloc.start()
        evaluated(function(body))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 2**20


def test_loops_that_carry_a_tensor():
    for seed in range(30):
        parts = statements(seed, ["out"])
        assert evaluated(on_a_tensor(parts)).results[0].data.tolist() == in_python(parts)["out"].tolist(), (
            seed
        )


def test_an_old_version_of_a_carried_tensor_stays_as_it_was():
    parts = [[], [("out", "out", "j", "j", "j"), ("out", "out", "j + 8", "j", "j")], []]
    text = on_a_tensor(parts).replace("%q1x = tensor.extract %q0t", "%q1x = tensor.extract %w")
    expected = X.copy()
    for _ in range(6):
        expected[:5] = expected[8:13] = expected[:5] * 3 + X[:5]
    assert evaluated(text).results[0].data.tolist() == expected.tolist()


EACH = "i * 8 + j"
THROUGH_SCRATCH = [[], [("scratch", "out", "0", EACH, "0"), ("out", "scratch", EACH, "0", "j")], []]


@pytest.mark.parametrize("spelling", [str, as_branches])
def test_independent_iterations_take_few_steps_even_if_they_share_scratch_memory(spelling):
    evaluation = evaluated(spelling(on_memrefs(THROUGH_SCRATCH)))
    assert evaluation.results[0].data.tolist() == in_python(THROUGH_SCRATCH)["out"].tolist()
    assert evaluation.steps < 15


def test_loops_spelled_as_branches():
    for seed in range(6):
        parts = statements(seed, ["out", "scratch"])
        found = evaluated(as_branches(on_memrefs(parts))).results[0]
        assert found.data.tolist() == in_python(parts)["out"].tolist(), seed


def test_accesses_that_are_undone_race_with_nothing():
    """Every thread writes the same running sums, which takes a failed trial and then a run in order."""
    body = f"""%first = memref.load %in[%c0] : {M}  memref.store %first, %out[%c0] : {M}
      scf.for %i = %c1 to %c6 step %c1 {{
        %before = arith.subi %i, %c1 : index  %t = gpu.thread_id x
        %a = memref.load %out[%before] : {M}  %b = memref.load %in[%i] : {M}
        %sum = arith.addi %a, %b : i32  memref.store %sum, %out[%i] : {M} }}"""
    text = kernel(body).replace("attributes {", "attributes {gpu.known_block_size = array<i32: 8, 1, 1>, ")
    entry = refinterp.load(text.replace(f"memref.copy %in, %out : {M} to {M}", "")).entry()
    found = evaluate(entry, [X + 1, X]).results[0][:6]
    assert not poisoned(found).any()
    assert found.data.tolist() == np.cumsum(X[:6] + 1).tolist()


def test_the_first_stray_access_is_the_one_reported():
    with pytest.raises(UndefinedBehaviorError, match="index 64 is out of bounds"):
        evaluated(on_memrefs([[], [("out", "out", "i * 20 + j", "i * 20 + j", "0")], []]))
