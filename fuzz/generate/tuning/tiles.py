"""Lowering configurations for IREE's CPU pipelines, as a user or a tuner writes them.

The rules are those of the verifiers in `Codegen/LLVMCPU/LLVMCPUSelectLoweringStrategy.cpp`. None of them
depends on a size, so a configuration stays valid while its program is reduced.
"""

from collections.abc import Callable, Sequence

from refinterp.ir.dataflow import children
from refinterp.ir.edit import ops
from refinterp.ir.edit.draft import editing
from refinterp.ir.nodes import Operation
from refinterp.ir.program import Entry, Form

from ..draw import Draw

_VECTOR = 64  # elements at most, far below what IREE refuses as a large vector
_SIZES = {1: 2.0, 2: 2, 4: 3, 8: 3, 16: 1.5, 3: 1, 5: 0.4, 6: 0.4, 7: 0.4}
_POOLINGS = "nhwc_sum nhwc_max nhwc_max_unsigned nhwc_min nhwc_min_unsigned"
# The ops that can be decomposed, with the loops of the result and of the window along the height and width.
_WINDOWS = {
    **dict.fromkeys(
        ("conv_2d_nhwc_hwcf", "depthwise_conv_2d_nhwc_hwc", *(f"pooling_{one}" for one in _POOLINGS.split())),
        ((1, 4), (2, 5)),
    ),
    "conv_2d_nchw_fchw": ((2, 5), (3, 6)),
    **dict.fromkeys(("pooling_nchw_sum", "pooling_nchw_max"), ((2, 4), (3, 5))),
}


def with_tiles(draw: Draw, entry: Entry, is_taken: Callable[[str], bool]) -> Entry | None:
    """`entry` with a configuration, if it is a dispatch of one op that can have one, and that `is_taken`."""
    if entry.form is not Form.FLOW or (root := _only_op(entry)) is None:
        return None
    if (configuration := _draw_configuration(draw, root)) is None or not is_taken(configuration):
        return None
    with editing(entry) as draft:
        ops.write(draft[root], compilation_info=configuration)
        return draft.frozen()


def _only_op(entry: Entry) -> Operation | None:
    """With a configuration from the user, IREE chooses none for the other ops of the dispatch."""
    computing = [op for op in children(entry.function) if op.regions or "linalg" in op.name]
    roots = [op for op in computing if op.name != "linalg.fill"]
    if len(roots) != 1 or "indexing_maps" not in roots[0].attributes or "mmt4d" in roots[0].name:
        return None
    is_configured = not {"compilation_info", "lowering_config"}.isdisjoint(roots[0].attributes)
    return roots[0] if roots[0].name.startswith("linalg.") and not is_configured else None


def _draw_configuration(draw: Draw, root: Operation) -> str | None:
    maps = root.attributes["indexing_maps"]
    windows = _WINDOWS.get(root.name.removeprefix("linalg."))
    if not maps[-1].dims or not (windows or all(map_.positions is not None for map_ in maps)):
        return None
    parallel = [loop in maps[-1].used_dims for loop in range(maps[-1].dims)]
    if parallel != sorted(parallel, reverse=True):
        return None  # IREE moves the reductions inwards, and leaves the configuration as it is
    vector = _draw_vector(draw, len(parallel), draw.choice(windows) if windows else ())
    shares = [size * draw.choice((0, 1, 2, 4, 8)) * kept for size, kept in zip(vector, parallel, strict=True)]
    distribution = str(shares)
    if draw.chance(0.2):
        distribution = f"{{sizes = {shares}, interchange = {draw.shuffled(range(len(shares)))}}}"
    levels = {
        "distribution": distribution,
        "vector_common_parallel": [size * kept for size, kept in zip(vector, parallel, strict=True)],
        "vector_reduction": [size * (not kept) for size, kept in zip(vector, parallel, strict=True)],
    }
    tiles = ", ".join(f"{level} = {sizes}" for level, sizes in levels.items())
    pipeline = "ConvTileAndDecomposeExpert" if windows else "DoubleTilingExpert"
    peeling = ", {enable_loop_peeling}" * draw.chance(0.4)
    translation = f"#iree_codegen.translation_info<pipeline = #iree_cpu.pipeline<{pipeline}>{peeling}>"
    return (
        f"#iree_codegen.compilation_info<lowering_config = #iree_cpu.lowering_config<{tiles}>, "
        f"translation_info = {translation}>"
    )


def _draw_vector(draw: Draw, loops: int, units: Sequence[int]) -> list[int]:
    """A size for each loop. Those of `units` are one."""
    sizes, room = [1] * loops, _VECTOR
    for loop in draw.shuffled(loop for loop in range(loops) if loop not in units):
        sizes[loop] = draw.weighted({size: weight for size, weight in _SIZES.items() if size <= room})
        room //= sizes[loop]
    return sizes
