#!/bin/sh
# Exits 1 while the bug is there, 0 once it is gone, and 125 if it cannot tell, as `git bisect run` expects.
# It tests the iree-compile and iree-run-module that are on the PATH.
cd "$(dirname "$0")" || exit 125
work=$(mktemp -d) || exit 125
trap 'rm -rf "$work"' EXIT
cp -R . "$work" && cd "$work" || exit 125
iree-compile module.mlir --iree-hal-target-device=cuda --iree-cuda-target=sm_80 --iree-input-demote-f64-to-f32=false --iree-input-demote-i64-to-i32=false -o module.vmfb || exit 125
iree-run-module --device=cuda --cuda_use_streams=true --module=module.vmfb --function=main --input=@arg0.npy --input=@arg1.npy --input=@arg2.npy --output=@result0.npy || exit 125
iree-run-module --device=cuda --cuda_use_streams=true --module=module.vmfb --function=main '--input=2x4x2x4xf32=2 1 0 -2 -1 -3 -3 -3 -2 2 1 3 0 1 3 2 1 0 0 3 -2 2 1 -3 -1 3 0 -3 2 2 2 -2 -3 3 -3 0 -3 -1 0 -1 -1 -3 -3 -3 -3 1 0 1 -2 1 2 -1 0 3 2 3 -1 1 3 1 2 1 1 -1' '--input=2x4x8x4xf32=0 0 2 3 -3 -2 2 3 -2 -1 3 -1 -2 2 -2 -1 1 0 -3 -3 3 2 2 0 2 -1 0 2 -3 -1 -3 0 3 -3 -1 -1 3 -2 0 -2 -3 2 -3 -2 0 0 -3 3 2 3 -3 2 -1 0 3 -2 2 -2 -1 3 -1 0 -1 -3 -1 1 0 2 -1 1 2 3 -1 -3 2 0 3 0 -1 -3 0 1 2 2 -2 1 2 -2 -1 2 1 0 1 0 3 2 -3 -2 0 2 -3 1 2 2 3 -2 0 2 -1 -2 0 -3 -2 2 1 3 2 3 -1 0 1 -2 3 -3 2 1 -2 2 -1 2 3 -2 0 -2 1 1 2 2 3 3 3 -2 -3 0 -1 3 2 -1 1 1 3 -3 0 1 0 3 3 2 0 3 -3 1 -2 -2 1 2 3 -2 3 2 -1 -3 2 2 0 -2 -2 -1 2 -1 -3 1 2 -2 0 -1 0 -3 1 -2 0 -1 1 -3 -1 1 2 -1 -3 2 0 1 -2 0 3 3 -1 1 -3 2 -2 -1 3 0 3 -2 2 3 -3 -2 -2 -2 -1 -3 3 -2 3 2 -2 1 2 -3 -3 -1 -3 -1 0 1 1 0 -2 1 0 2 1 2 1 -1 -2 0 1 -1 -2 -3 -3 -2' --input=2x2x2x8xf32=1 '--expected_output=2x2x2x8xf32=-25 -21 -17 5 19 7 1 -12 -38 -18 -15 5 10 13 14 0 -6 18 -8 8 -2 19 -14 -18 -24 1 -44 11 -2 13 -13 -25 11 23 7 10 12 -1 -1 26 -16 7 15 -3 9 -2 3 24 11 -25 -16 -9 19 -3 15 -3 9 -2 -30 0 0 14 -12 -44' || exit 1
