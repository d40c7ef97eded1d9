"""The geometries that the convolutions and the poolings may have. An image is [N, ..., C]."""

from collections.abc import Sequence

from refinterp.interpreter.dialects.tosa.conditions import error_if, idiv_check
from refinterp.interpreter.tensor import Tensor
from refinterp.interpreter.windows import Slide


def slides_over(
    image: Tensor,
    kernel: Sequence[int],
    stride: Sequence[int],
    pad: Sequence[int],
    dilation: Sequence[int],
    *spread: Sequence[int],
) -> list[Slide]:
    axes = zip(image.shape[1:-1], kernel, stride, dilation, pad[::2], pad[1::2], *spread, strict=True)
    slides = [Slide(*axis) for axis in axes]
    for s in slides:
        where = (
            f"an axis of {s.size} with a kernel of {s.kernel}, a stride of {s.stride}, "
            f"a dilation of {s.dilation} and padding of {s.before} and {s.after}"
        )
        error_if(min(s.size, s.kernel, s.stride, s.dilation) < 1, f"a size is below 1 in {where}")
        error_if(min(s.before, s.after) < 0, f"the padding is negative in {where}")
        error_if(s.travel < 0, f"the kernel is larger than the padded input in {where}")
        idiv_check(s.travel, s.stride, "the distance that the kernel travels")
    return slides
