"""Which pass of the compiler is at fault. docs/blame.md is the manual.

`compiled` has a backend record its passes, and `saved` takes a log. `steps` turns either into the module
after each pass, and `routes` picks those that can be interpreted. `inquiry` has `snapshots` judge as many
as `search` needs, and `answers` explains the turn from right to wrong, with `replay` and `excerpt`.
`failures` is for a compiler that stops, `llvm` for a fault after MLIR, and `nodes` for one in an importer or
in a compiler that shows no passes. `result` holds what was found, and `files` writes it.
"""
