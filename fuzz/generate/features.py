"""What a case may use. Each case switches on a random subset, so features meet in ever new mixes."""

from enum import Flag, auto

from .draw import Draw


class Feature(Flag):
    NONE = 0
    DYNAMIC = auto()  # sizes that differ between the input sets
    UNIT_SIZES = auto()
    ALIGNED = auto()  # multiples of 16, as matrix units want them
    LONG = auto()  # one dimension of hundreds or thousands
    LARGE = auto()  # enough for several workgroups
    CASTS = auto()  # operands that are static views of dynamic tensors, or the reverse
    SLICES = auto()  # operands cut out of larger tensors
    PRODUCERS = auto()  # operands that are transposed, broadcast, reshaped or widened first
    CONSTANTS = auto()
    BIASES = auto()  # accumulators that start from a broadcast vector, as PyTorch's importer has them
    SHARING = auto()  # tensors that are used several times, or both used and returned
    MIXED_TYPES = auto()
    STRIDES = auto()  # of slices and windows, dilations included
    INDEX = auto()  # `linalg.index` in bodies
    ODD_MAPS = auto()  # indexing maps with offsets, strides, `mod` and `floordiv`
    IDENTITIES = auto()  # expressions that an algebraic rewrite would want to simplify
    MATH = auto()
    RARE_OPS = auto()  # ops that front ends seldom emit, and that older releases may lack
    SPECIAL_VALUES = auto()  # a few infinities, NaNs and negative zeros in one input set
    EXTREME = auto()  # only on request: huge, tiny and special floats everywhere


_ODDS = {
    Feature.DYNAMIC: 0.25,
    Feature.UNIT_SIZES: 0.3,
    Feature.ALIGNED: 0.12,
    Feature.LONG: 0.08,
    Feature.LARGE: 0.07,
    Feature.CASTS: 0.3,
    Feature.SLICES: 0.35,
    Feature.PRODUCERS: 0.25,
    Feature.CONSTANTS: 0.25,
    Feature.BIASES: 0.3,
    Feature.SHARING: 0.5,
    Feature.MIXED_TYPES: 0.35,
    Feature.STRIDES: 0.4,
    Feature.INDEX: 0.35,
    Feature.ODD_MAPS: 0.12,
    Feature.IDENTITIES: 0.25,
    Feature.MATH: 0.25,
    Feature.RARE_OPS: 0.08,
    Feature.SPECIAL_VALUES: 0.03,
}


def draw_features(draw: Draw, density: float = 1) -> Feature:
    features = Feature.NONE
    for feature, odds in _ODDS.items():
        if draw.chance(odds * density):
            features |= feature
    return features
