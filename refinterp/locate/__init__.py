"""From a wrong model to the one wrong dispatch.

`importing` and `model` read the model. An observer runs it and captures each part's tensors: `iree` for
dispatches (with `flow`, `tracing` and `calling`), and `nodes` for ONNX nodes on TVM. `steps` judges each
part on the inputs that it got, `whole` and `drift` hold the run against the interpreter's, and `excuses`
knows what a backend does not claim. `search` ties these together, with the compilers in the `background`.
`endings` says what was found, and `report` draws it.
"""
