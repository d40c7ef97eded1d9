"""The registry, arranged for reading. Run as a module, it prints docs/ops.md."""

from refinterp.interpreter import registry


def implemented() -> dict[str, list[str]]:
    """The ops of each dialect."""
    dialects: dict[str, list[str]] = {}
    for name in sorted(registry.definitions()):
        dialects.setdefault(name.partition(".")[0], []).append(name)
    return dialects


def missing() -> dict[str, list[str]]:
    """The ops that are left out for each reason."""
    reasons: dict[str, list[str]] = {}
    for name, reason in sorted(registry.exclusions().items()):
        reasons.setdefault(reason, []).append(name)
    return reasons


def markdown() -> str:
    def listed(names: list[str], prefix: str = "") -> str:
        return ", ".join(f"`{name.removeprefix(prefix)}`" for name in names)

    lines = [
        "# Ops",
        "",
        "`refinterp ops` prints the same lists. `make docs` writes this page from the op registry.",
        "",
        "| dialect | count | ops |",
        "|---|---|---|",
        *(f"| {name} | {len(ops)} | {listed(ops, name + '.')} |" for name, ops in implemented().items()),
        "",
        "## Not implemented",
        "",
        "| ops | why |",
        "|---|---|",
        *(f"| {listed(ops)} | {reason} |" for reason, ops in missing().items()),
        "",
        "Of `flow`, `hal`, `stream`, `util`, `memref` and IREE's other dialects, only the ops that a",
        "dispatch or a model's calling convention needs are implemented. Any other op is refused by name,",
        "with exit status 2.",
        "",
        "## Attributes",
        "",
        "An op's attribute is honoured, known to change no result, or refused by name. Any op may carry",
        "IREE's hints, such as `lowering_config`, and attributes whose names hold a dot or begin with an",
        "underscore. So a tag of your own needs a name such as `user.tag`.",
        "",
        "A promise that the values break is undefined: `nsw`, `nnan`, `disjoint`, `unique`, the range of",
        "`dequantize_affine`, the `values` of a push constant, or `parallel` on a loop that accumulates.",
        "",
        "A named linalg op means what its definition says, even where the body that MLIR builds for it does",
        "not. So `cast` holds on `batch_reduce_matmul`, and `scaled_contract` multiplies by the whole scale.",
        "",
        "IREE's Winograd transforms take a tile of 6 and a kernel of 3, as its matrices are for those.",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(markdown(), end="")
