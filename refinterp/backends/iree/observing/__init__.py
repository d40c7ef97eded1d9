"""Watching the dispatches of a whole model.

`flow` finds them, and `tracing` and `bundles` print their tensors.
"""
