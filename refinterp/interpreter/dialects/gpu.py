"""The `gpu` dialect, inside a kernel."""

import math

import numpy as np

from refinterp.interpreter import grid
from refinterp.interpreter.context import current
from refinterp.interpreter.lockstep import Operand, lowered
from refinterp.interpreter.registry import defines
from refinterp.interpreter.tensor import Tensor, index
from refinterp.interpreter.threads import Id
from refinterp.ir.nodes import Operation


def _axis(op: Operation) -> int:
    return "xyz".index(op.attributes["dimension"].text.rstrip(">")[-1])


def _workgroup_size() -> tuple[int, ...]:
    return current().launch.size or current().unsupported(
        "a workgroup whose size the dispatch does not state"
    )


@defines("gpu.thread_id", reads="dimension", ignores="upper_bound")
def thread_id(op: Operation) -> Operand:
    place = np.unravel_index(current().threads.id(Id.THREAD), _workgroup_size(), order="F")
    return lowered(index(place[_axis(op)]))


@defines("gpu.block_dim", reads="dimension", ignores="upper_bound")
def block_dim(op: Operation) -> Tensor:
    return index(_workgroup_size()[_axis(op)])


@defines("gpu.lane_id", "gpu.subgroup_id", ignores="upper_bound")
def place_in_subgroups(op: Operation) -> Operand:
    subgroup, lane = np.divmod(current().threads.id(Id.THREAD), grid.subgroup_size())
    return lowered(index(lane if op.name == "gpu.lane_id" else subgroup))


@defines("gpu.subgroup_size", ignores="upper_bound")
def subgroup_size(op: Operation) -> Tensor:
    return index(grid.subgroup_size())


@defines("gpu.num_subgroups", ignores="upper_bound")
def subgroup_count(op: Operation) -> Tensor:
    return index(-(-math.prod(_workgroup_size()) // grid.subgroup_size()))


@defines("gpu.barrier", ignores="address_spaces scope")
def barrier(op: Operation) -> None:
    """The lanes are in step already. What they did before it can no longer race with what they do after.

    One of a narrower scope, or for one kind of memory, is taken for a whole one. So a race may be missed.
    """
    for watch in current().threads.watches:
        if watch.of_threads:
            watch.barrier()
