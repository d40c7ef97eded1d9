"""ResNet18 in the interpreter against IREE's llvm-cpu build, both on one thread.

python benchmarks/pretrained.py resnet18 one && python benchmarks/pretrained.py resnet18 ten --batch 10
python benchmarks/resnet.py one ten
"""

import resource
import sys
from pathlib import Path

import iree.compiler
import iree.runtime
import numpy as np
from threadpoolctl import threadpool_limits
from timing import best_of, least_cpu, report

import refinterp


def interpreted(folder):
    program, image = refinterp.load(folder / "model.mlir"), np.load(folder / "in.npz")["arg0"]
    return lambda: refinterp.run(program, [image])[0]


def compiled(folder, cpu):
    flags = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"]
    binary = iree.compiler.compile_file(
        str(folder / "model.mlir"), extra_args=[*flags, f"--iree-llvmcpu-target-cpu={cpu}"]
    )
    module, image = (
        iree.runtime.load_vm_flatbuffer(binary, driver="local-sync"),
        np.load(folder / "in.npz")["arg0"],
    )
    return lambda: module.main(image).to_host()


def main(one, ten):
    ours = interpreted(one)
    logits = ours()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"loading and running once peaks at {peak:.0f} MB (limit 2000)")
    met = [peak < 2000]
    for cpu in ("host", "generic"):
        theirs = compiled(one, cpu)
        np.testing.assert_allclose(logits, theirs(), atol=1e-3)
        met.append(report(f"ResNet18 1x3x224x224 / llvm-cpu, {cpu}", *best_of(5, ours, theirs), 5))
    program, inputs, outputs = refinterp.load(one / "model.mlir"), one / "in.npz", [theirs()]
    assert refinterp.compare(program, inputs, outputs).verdict is refinterp.Verdict.ROUNDING
    times = least_cpu(lambda: refinterp.compare(program, inputs, outputs), ours, seconds=3)
    met.append(report("compare of llvm-cpu's outputs / run", *times, 15))
    met.append(report("a batch of ten / a batch of one", *best_of(3, interpreted(ten), ours), 12))
    return all(met)


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(not main(*map(Path, sys.argv[1:])))
