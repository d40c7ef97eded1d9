#!/bin/sh
# Exits 1 while the bug is there, 0 once it is gone, and 125 if it cannot tell, as `git bisect run` expects.
# It tests the iree-compile and iree-run-module that are on the PATH.
cd "$(dirname "$0")" || exit 125
work=$(mktemp -d) || exit 125
trap 'rm -rf "$work"' EXIT
cp -R . "$work" && cd "$work" || exit 125
iree-compile module.mlir --iree-hal-target-device=cuda --iree-cuda-target=sm_80 --iree-input-demote-f64-to-f32=false --iree-input-demote-i64-to-i32=false -o module.vmfb || exit 125
iree-run-module --device=cuda --cuda_use_streams=true --module=module.vmfb --function=main --input=@arg0.npy --input=@arg1.npy --output=@result0.npy --output=@result1.npy || exit 125
iree-run-module --device=cuda --cuda_use_streams=true --module=module.vmfb --function=main '--input=2x4x32xi8=-1 13 -17 0 16 2 13 1 -12 -16 12 20 -1 4 4 14 -14 18 19 -6 5 -12 10 -5 14 -20 -1 12 -18 11 11 8 12 7 15 14 12 -5 9 -20 -13 -6 11 4 15 13 12 -16 9 8 12 8 0 -2 5 -5 2 0 -14 -17 -14 -12 -14 20 -20 -15 -12 -4 -7 11 -11 -6 -5 -10 -7 17 -4 4 -4 -17 1 -20 -10 6 5 1 7 -9 14 -16 14 -4 -9 -19 15 -9 11 18 -16 19 -10 18 -14 9 -8 -2 14 3 -18 8 2 11 -19 11 10 16 -19 20 18 5 15 -12 -17 -2 -17 -2 -3 14 8 -2 -10 -4 -12 -20 7 -8 -18 15 -16 3 -19 18 16 8 -9 9 -7 1 -4 8 6 7 -10 -13 -6 20 -19 8 2 -1 -12 -11 19 12 1 -2 13 -8 -17 5 -10 -11 -9 -2 -6 20 -4 -6 11 8 6 13 -1 19 -14 1 -20 -8 8 1 13 7 -8 12 -19 11 -9 -7 -2 -1 2 7 -1 -16 -12 -18 -13 12 -19 -14 -3 12 -19 0 5 -5 13 1 -2 8 6 -1 -9 3 -17 -4 -8 -20 -13 0 -1 9 6 1 7 -1 -8 -14 -19 0 -17 5 -2 -15 4 -13 -4 -3 -20 16 6 7 -7 1 -16 -6' '--input=2x1x4xi32=1 13 4 -12 -17 17 8 -9' '--expected_output=2x4xi32=-1 -2 -4 -2 -1 -1 -1 -1' '--expected_output=(ignored)' || exit 1
