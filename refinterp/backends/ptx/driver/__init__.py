"""A stand-in for NVIDIA's driver, which lets any release's own `iree-run-module` launch the kernels.

`library` builds a `libcuda.so` that only forwards calls, and `remote` is the other end of its socket.
`api` gives each CUDA function its meaning, with `device` for the GPU and `callbacks` for host functions.
`session` runs one command that way.
"""
