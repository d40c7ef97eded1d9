"""The one table of how older IREE releases behave otherwise. How they spell IR is in `ir.spellings`."""

from dataclasses import dataclass

from refinterp.backends.iree.releases import RELEASES
from refinterp.ir.spellings import release_order


@dataclass(frozen=True)
class Quirk:
    """`release in quirk` says whether a release has it. `None` stands for our own, which has none."""

    until: str  # the first release without it
    since: str = "20200101"

    def __contains__(self, release: str | None) -> bool:
        return release_order(self.since) <= release_order(release or RELEASES[-1]) < release_order(self.until)


# It spells some IR otherwise than the release whose parser we use.
OLD_SPELLING = Quirk(until=RELEASES[-1])
# `iree-run-module` may crash as it writes an empty array.
NO_EMPTY_RESULTS = Quirk(until=RELEASES[-1])
# No lowering configuration is read both by these releases and by later ones.
OLD_PIPELINES = Quirk(until="3.12.0")
# Its runtime has the earlier Vulkan driver, which names devices otherwise and needs aligned buffers.
OLD_VULKAN = Quirk(until="3.12.0")
# A `tensor.cast` to a static size stays in a dispatch, even where the host passes that size as a constant.
KEEPS_CASTS_OF_CONSTANT_SIZES = Quirk(until="3.5.0")
# A target is chosen with `--iree-hal-target-backends`, and not by its device.
NO_DEVICE_FLAGS = Quirk(until="3.3.0")
# The pass that translates an executable has another name, so a failed batch is compiled afresh.
NO_CHECKPOINTS = Quirk(until="3.1.0")
# `--compile-to` knows no phase between the configuration of executables and their translation.
NO_CONFIGURATION_PHASE = Quirk(until="20240226.813")
# A plugin cannot be switched off.
KEEPS_PLUGINS = Quirk(until="20231004.665")
# Each `tensor.cast` in an executable that it is given is rewritten into an op for host code.
LOSES_CASTS = Quirk(since="20240725", until="20241104")
# It cannot reinterpret a tensor as integers and print it.
NO_TRACING = Quirk(until="20240226.813")
# Every getter is inlined, and its load may then be taken for one from before the store.
INLINES_GETTERS = Quirk(until="20240226.813")
# There is no `flow.tensor.bitcast`.
NO_BITCAST = Quirk(until="20231004.665")
# A `util.optimization_barrier` on an integer is copied into the dispatch.
COPIES_SCALAR_BARRIERS = Quirk(until="20231004.665")

# A pass on the text without them would hide that IREE refuses the user's own.
NO_SHARDINGS = "IREE's parser lacks the `sdy` dialect; have JAX lower with JAX_USE_SHARDY_PARTITIONER=0"
