"""Ops by which threads see one another, against numpy on a table with a row for each subgroup."""

import numpy as np
import pytest

from tests.interpreter.running import poisoned
from tests.interpreter.test_parallel import M, X, kernel, result

ROWS, NONE = X.reshape(6, 4), -1
FOUR = "%four = arith.constant 4 : i32"
ODD = "%odd = arith.trunci %x : i32 to i1"


def moved(places):
    return np.where(np.array(places) == NONE, NONE, ROWS[:, places])


def if_odd(op):
    return (
        f"{ODD}  %r = scf.if %odd -> i32 {{ %y = {op}  scf.yield %y : i32 }} else {{ scf.yield %zero : i32 }}"
    )


CASES = {
    "%r, %ok = gpu.shuffle xor %x, %one, %four : i32": moved([1, 0, 3, 2]),
    "%r, %ok = gpu.shuffle up %x, %one, %four : i32": moved([NONE, 0, 1, 2]),
    "%r, %ok = gpu.shuffle down %x, %one, %four : i32": moved([1, 2, 3, NONE]),
    "%r, %ok = gpu.shuffle idx %x, %one, %four : i32": moved([1, 1, 1, 1]),
    "%y, %ok = gpu.shuffle up %x, %one, %four : i32  %r = arith.extui %ok : i1 to i32": [[0, 1, 1, 1]] * 6,
    "%r, %ok = gpu.rotate %x, 1, 4 : i32": moved([1, 2, 3, 0]),
    "%r, %ok = gpu.rotate %x, 1, 2 : i32": moved([1, 0, NONE, NONE]),
    "%r = gpu.subgroup_broadcast %x, specific_lane %one : i32": moved([1, 1, 1, 1]),
    if_odd("gpu.subgroup_broadcast %x, first_active_lane : i32"): ROWS % 2 * ROWS[range(6), (ROWS % 2).argmax(1), None],
    f"{ODD}  %r = gpu.ballot %odd : i32": np.repeat(ROWS % 2 @ [1, 2, 4, 8], 4),
    "%r = gpu.subgroup_reduce add %x : (i32) -> i32": np.repeat(ROWS.sum(1), 4),
    "%r = gpu.subgroup_reduce maxsi %x cluster(size = 2) : (i32) -> i32": np.maximum(ROWS, moved([1, 0, 3, 2])),
    "%r = gpu.subgroup_reduce mul %x cluster(size = 2, stride = 2) : (i32) -> i32": ROWS * moved([2, 3, 0, 1]),
    if_odd("gpu.subgroup_reduce add %x : (i32) -> i32"): ROWS % 2 * (ROWS % 2 * ROWS).sum(1)[:, None],
}  # fmt: skip


def program(body):
    return kernel(f"{FOUR}  {body}  memref.store %r, %out[%i] : {M}")


def examples():
    return [(program(body), [X]) for body in CASES]


@pytest.mark.parametrize("body", CASES, ids=range(len(CASES)))
def test_an_op_gives_what_numpy_does(body):
    found = result(program(body))
    assert np.where(poisoned(found), NONE, found.data).tolist() == np.ravel(CASES[body]).tolist()


def test_atomic_updates_of_one_element_do_not_race():
    body = f"""memref.store %zero, %out[%i] : {M}  gpu.barrier  %first = arith.muli %w, %c8 : index
      %old = memref.atomic_rmw addi %x, %out[%first] : (i32, {M}) -> i32"""
    found = result(kernel(body))
    assert not poisoned(found).any()
    assert found.data[::8].tolist() == X.reshape(3, 8).sum(1).tolist()
