"""From the dtype that a user's array has to the one that the signature asks for."""

import numpy as np

from refinterp.errors import InputError
from refinterp.ir.packing import from_bits
from refinterp.ir.types import F32, F64, Array, ComplexType, ElementType, FloatType, IntType

_SMALL_INTEGERS = ("int2", "int4", "uint2", "uint4")  # of ml_dtypes
_BLOCK = 2**18  # elements at a time, so that the temporaries stay small


def to_native(array: Array, element: ElementType, name: str) -> tuple[Array, str | None]:
    """`array` as a native array of `element`, and a note if that rounded it. `name` is for messages."""
    array = array.astype(array.dtype.newbyteorder("="), order="C", copy=False)
    if array.dtype.type is np.void and not array.dtype.names:
        return _from_void(array, element, name), None
    if array.dtype == element.dtype and not (isinstance(element, IntType) and _has_spare_bits(element)):
        return array, None
    if _as_numpy(array.reshape(-1)[:0]).dtype.kind not in "biufc":
        raise InputError(f"{name} has dtype {array.dtype}, which does not hold numbers; it must be {element}")
    given, native, rounded = array.reshape(-1), np.empty(array.size, element.dtype), False
    for start in range(0, array.size, _BLOCK):
        numbers = _as_numpy(given[start : start + _BLOCK])
        with np.errstate(all="ignore"):
            native[start : start + _BLOCK], misfits, changed = _converted(numbers, array.itemsize, element)
        if misfits.any():
            index = [int(n) for n in np.unravel_index(start + misfits.argmax(), array.shape)]
            value, place = numbers[misfits.argmax()], f" at {index}" if index else ""
            raise InputError(
                f"{name} has dtype {array.dtype}, and its value {value}{place} does not fit {element}"
            )
        rounded |= changed
    return native.reshape(
        array.shape
    ), f"{name} was rounded from {array.dtype} to {element}" if rounded else None


def _converted(numbers: Array, itemsize: int, element: ElementType) -> tuple[Array, Array, bool]:
    """The native values, which of them do not fit, and whether any other was rounded."""
    width, imaginary = 8 * itemsize, np.zeros((), np.bool_)
    if numbers.dtype.kind == "c":
        width //= 2
        if not isinstance(element, ComplexType):
            numbers, imaginary = numbers.real, numbers.imag != 0
    if isinstance(element, IntType):
        converted, misfits = _to_integers(numbers, element)
        return converted, misfits | imaginary, False
    converted, misfits, changed = _to_floats(numbers, width, element)
    return converted, misfits | imaginary, changed


def _has_spare_bits(element: IntType) -> bool:
    return 1 < element.width < 8 * element.itemsize


def _from_void(array: Array, element: ElementType, name: str) -> Array:
    """numpy saves an ml_dtypes array as raw void, so only the signature says what it is."""
    from_ml_dtypes = element.dtype.type.__module__ != "numpy" or element.width in (2, 4)
    if not from_ml_dtypes or array.itemsize != element.dtype.itemsize:
        raise InputError(
            f"{name} has dtype void{8 * array.itemsize}, as numpy saves an ml_dtypes array,"
            f" but it must be {element}; save it as {element.dtype}"
        )
    return from_bits(array.reshape(-1).view(np.uint8), element).reshape(array.shape)


def _as_numpy(array: Array) -> Array:
    if array.dtype.type.__module__ != "ml_dtypes":
        return array
    if array.dtype.name in _SMALL_INTEGERS:
        return array.astype(np.uint8 if array.dtype.name.startswith("u") else np.int8)
    return array.astype(np.float32)


def _to_integers(numbers: Array, element: IntType) -> tuple[Array, Array]:
    low, high = element.limits(signed=not element.unsigned and element.width > 1)
    # No dtype is as wide as an i4, so there the smallest unsigned one that holds it stands in.
    if element.name.startswith("i") and numbers.dtype.kind == "u" and numbers.itemsize == element.itemsize:
        high = element.limits(signed=False)[1]
    if numbers.dtype.kind == "f":
        wide = numbers.astype(np.promote_types(numbers.dtype, np.float64))
        fits = (wide == np.trunc(wide)) & (wide >= float(low)) & (wide < float(high + 1))
    else:
        wide = numbers.view(np.uint8) if numbers.dtype.kind == "b" else numbers
        fits = (wide >= low) & (wide <= high)
    return from_bits(wide.astype(element.dtype).view(np.uint8), element), ~fits


def _to_floats(numbers: Array, width: int, element: FloatType | ComplexType) -> tuple[Array, Array, bool]:
    part = element.part if isinstance(element, ComplexType) else element
    converted = np.asarray(round_once(numbers.real, part)).astype(element.dtype)
    if isinstance(element, ComplexType):
        converted.imag = round_once(numbers.imag, part)
    back = _as_numpy(converted)
    if numbers.dtype.kind in "biu":
        # Comparing as floats would miss an integer that float64 itself rounds.
        changed = (back != numbers) | (back.real.astype(numbers.dtype) != numbers)
    else:
        changed = (back != numbers) & ~(np.isnan(back) & np.isnan(numbers))
    if numbers.dtype.kind in "biu" or width <= part.width or not changed.any():
        return converted, changed, False
    # Some small floats saturate, so an overflow need not show as infinity.
    lost = ~np.isfinite(back) | ~(np.abs(numbers.real) <= part.max * (1 + part.unit_roundoff))
    return converted, changed & lost, True


def round_once(numbers: Array, element: FloatType) -> Array:
    """The nearest floats of `element`. ml_dtypes alone would round to float32 first."""
    if element in (F32, F64) or numbers.dtype == np.float32:
        return numbers.astype(element.dtype)
    # Rounding to odd keeps, in the last bit, the fact that something was cut off.
    near = numbers.astype(np.float32)
    inexact = (near != numbers) & np.isfinite(near)
    toward_zero = near.view(np.uint32) - (inexact & (np.abs(near) > np.abs(numbers)))
    return np.asarray(toward_zero | inexact, np.uint32).view(np.float32).astype(element.dtype)
