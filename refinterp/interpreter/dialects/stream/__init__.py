"""IREE's `stream` dialect: the host, between tensors and the HAL.

A resource is a buffer of bytes. All work is done at once and in the order written, so a timepoint is nothing.
"""

from refinterp.interpreter.dialects.stream import commands, resources, tensors

__all__ = ["commands", "resources", "tensors"]
