#!/bin/sh
# Exits 1 while the bug is there, 0 once it is gone, and 125 if it cannot tell, as `git bisect run` expects.
# It tests the iree-compile and iree-run-module that are on the PATH.
cd "$(dirname "$0")" || exit 125
work=$(mktemp -d) || exit 125
trap 'rm -rf "$work"' EXIT
cp -R . "$work" && cd "$work" || exit 125
iree-compile module.mlir --iree-hal-target-device=cuda --iree-cuda-target=sm_80 --iree-input-demote-f64-to-f32=false --iree-input-demote-i64-to-i32=false -o module.vmfb || exit 125
iree-run-module --device=cuda --cuda_use_streams=true --module=module.vmfb --function=main --input=@arg0.npy --input=@arg1.npy --output=@result0.npy || exit 125
iree-run-module --device=cuda --cuda_use_streams=true --module=module.vmfb --function=main '--input=2x4x3xf32=0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23' '--input=2x3xi32=1 0 1 0 1 1' '--expected_output=2x3xf32=6 1 8 12 19 20' || exit 1
