"""How the threads of a subgroup see one another's values."""

import numpy as np

from refinterp.interpreter.context import current
from refinterp.interpreter.tensor import Tensor
from refinterp.interpreter.threads import Id
from refinterp.ir.types import Array

_MOST_THREADS = 2**20  # in a workgroup


def subgroup_size() -> int:
    run = current()
    return run.launch.subgroup_size or run.unsupported("a subgroup whose size the dispatch does not state")


def lane_ids() -> Array:
    """Each thread's place in its subgroup."""
    return current().threads.id(Id.THREAD) % subgroup_size()


def peers(places: Array) -> tuple[Array, Array]:
    """The lanes that run the threads at `places` in each one's subgroup, and which of those threads run.

    The first axis of `places` is for the lanes.
    """
    threads = current().threads
    keys = threads.id(Id.WORKGROUP) * _MOST_THREADS + threads.id(Id.THREAD)
    wanted, order = (keys - lane_ids()).reshape(-1, *(1,) * (places.ndim - 1)) + places, np.argsort(keys)
    lanes = order[np.minimum(np.searchsorted(keys, wanted, sorter=order), len(keys) - 1)]
    return lanes, (keys[lanes] == wanted) & (places >= 0) & (places < subgroup_size())


def held_by(x: Tensor, places: Array) -> Tensor:
    """What the threads at `places` hold as the lifted tensor `x`."""
    lanes, running = peers(places)
    values = x[lanes % x.shape[0]]
    absent = ~running.reshape(running.shape + (1,) * (len(x.shape) - 1))
    return values.poison_where(absent, "it is read from a thread that does not take part")
