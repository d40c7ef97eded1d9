#!/bin/sh
# Exits 1 while the bug is there, 0 once it is gone, and 125 if it cannot tell, as `git bisect run` expects.
# It tests the iree-compile and iree-run-module that are on the PATH.
cd "$(dirname "$0")" || exit 125
work=$(mktemp -d) || exit 125
trap 'rm -rf "$work"' EXIT
cp -R . "$work" && cd "$work" || exit 125
iree-compile module.mlir --iree-hal-target-device=local --iree-hal-local-target-device-backends=llvm-cpu --iree-llvmcpu-target-cpu=generic --iree-input-demote-f64-to-f32=false --iree-input-demote-i64-to-i32=false -o module.vmfb || exit 125
iree-run-module --device=local-sync --module=module.vmfb --function=main --input=@arg0.npy --input=@arg1.npy --output=@result0.npy || exit 125
iree-run-module --device=local-sync --module=module.vmfb --function=main '--input=2x2x8x1xf32=2 1 0 -2 -1 -3 -3 -3 -2 2 1 3 0 1 3 2 1 0 0 3 -2 2 1 -3 -1 3 0 -3 2 2 2 -2' '--input=2x2x8x1xf32=0 0 2 3 -3 -2 2 3 -2 -1 3 -1 -2 2 -2 -1 1 0 -3 -3 3 2 2 0 2 -1 0 2 -3 -1 -3 0' '--expected_output=2x2x8x8xf32=4 2 -2 8 -2 -8 8 8 -4 -2 8 1 -7 2 -2 1 -2 -1 3 -1 -2 2 -2 -1 -6 -3 5 -9 0 10 -10 -9 0 0 -2 -3 3 2 -2 -3 -2 -1 -3 -10 7 8 -8 -10 -6 -3 3 -12 3 12 -12 -12 -4 -2 0 -11 5 10 -10 -11 -2 2 -6 -10 12 6 10 0 5 -2 -3 1 -3 0 -4 0 2 -1 0 2 -3 -1 -3 0 4 -3 6 12 -15 -7 -13 0 -1 0 3 3 -3 -2 -2 0 -1 -1 9 11 -12 -7 -9 0 3 -3 9 15 -18 -9 -15 0 1 -2 9 13 -15 -8 -12 0 2 1 -1 4 -1 -4 4 4 -6 -3 9 -3 -6 6 -6 -3 0 0 0 0 0 0 0 0 6 3 -3 12 -3 -12 12 12 -4 -2 2 -8 2 8 -8 -8 -4 -2 10 4 -10 0 0 4 -4 -2 8 1 -7 2 -2 1 4 2 -12 -7 13 2 -2 -7 -1 1 -3 -5 6 3 5 0 6 -3 0 6 -9 -3 -9 0 0 0 0 0 0 0 0 0 -3 3 -9 -15 18 9 15 0 2 -2 6 10 -12 -6 -10 0 6 -2 -6 -2 0 2 -2 0 5 -2 -3 1 -3 0 -4 0 -7 2 9 5 -3 -4 0 0' || exit 1
