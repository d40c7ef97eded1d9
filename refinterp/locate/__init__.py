"""From a wrong model to the one wrong dispatch.

An observer runs the model and captures each part's tensors: the backend's own for dispatches, or `nodes`
for the nodes of ONNX, whose faults `importer` may trace to their import.
`parts` has `steps` judge each part on the inputs that it got, `whole` judges the model's outputs,
and `drift` measures how far the run is from the interpreter's. `search` ties these together, with the
compilers in the `background`. `endings` says what was found, and `report` draws it.
"""
