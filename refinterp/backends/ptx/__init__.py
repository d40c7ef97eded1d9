"""The PTX emulator: CUDA code, executed in numpy. It shares no arithmetic with the interpreter.

- `syntax` reads PTX, and `kernels` links one kernel.
- `machine` schedules the threads of one of `launches` along its `flow`, and `lanes` holds their state.
- `instructions` gives each its meaning, with `floats` for rounding and `memory` and `accesses` for bytes.
- `races` finds unordered accesses, and `hazards` shows which of those, and which undefined values, matter.
- `driver` puts all that behind IREE's own runtime. The backend that uses it is `iree.ptx`.
"""
