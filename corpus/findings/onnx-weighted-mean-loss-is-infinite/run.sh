#!/bin/sh
# Exits 1 while the bug is there, 0 once it is gone, and 125 if it cannot tell, as `git bisect run` expects.
# It tests the iree-compile and iree-run-module that are on the PATH.
cd "$(dirname "$0")" || exit 125
work=$(mktemp -d) || exit 125
trap 'rm -rf "$work"' EXIT
cp -R . "$work" && cd "$work" || exit 125
iree-compile module.mlir --iree-hal-target-device=local --iree-hal-local-target-device-backends=llvm-cpu --iree-input-demote-f64-to-f32=false --iree-input-demote-i64-to-i32=false --iree-llvmcpu-target-cpu=generic -o module.vmfb || exit 125
iree-run-module --device=local-sync --module=module.vmfb --function=main --input=@arg0.npy --output=@result0.npy || exit 125
iree-run-module --device=local-sync --module=module.vmfb --function=main '--input=3x5xf32=2 -2 -2 4 -3 -2 1 3 1 3 -4 -1 1 -1 -1' --expected_output=f32=2.355655 || exit 1
