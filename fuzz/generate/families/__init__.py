"""The families of ops that programs are chained from. To add one, write its file and list it here."""

from . import (
    attention,
    bitcast,
    convolution,
    elementwise,
    gather,
    layout,
    loop,
    matmul,
    packing,
    reduction,
    scalars,
    sequence,
    tosa,
)

FAMILIES = {
    family.name: family
    for module in (
        elementwise,
        matmul,
        convolution,
        reduction,
        gather,
        layout,
        packing,
        bitcast,
        loop,
        scalars,
        sequence,
        attention,
        tosa,
    )
    for family in module.FAMILIES
}
