"""IREE: every backend that `iree-compile` compiles for and `iree-run-module` runs.

- `backend` is the one class. `cpu`, `vmvx`, `vulkan`, `gpu` and `ptx` each describe a platform to it.
- `toolchains` finds the tools, in a folder or among the `releases`. `compiler` and `runner` drive them.
- `flags` spells their flags, `liberties` says which loosen the accuracy, and `pipelines` what they chose.
- `harness` makes a module of some jobs, and `as_written` compiles the user's text too.
- `bench` runs one job, with its `retreats`. `batching` runs many, with flags for `economy`, and after a
  failure it goes on from what `checkpoints` has kept. `printouts` cuts a printed module down to some jobs.
- `passes` is the backend that stops before code generation.
- `export` writes a call out for the tools alone, and `observing` watches the dispatches of a whole model.
"""
