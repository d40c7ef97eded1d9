#!/bin/sh
# Exits 1 while the bug is there, 0 once it is gone, and 125 if it cannot tell, as `git bisect run` expects.
# It tests the iree-compile and iree-run-module that are on the PATH.
cd "$(dirname "$0")" || exit 125
work=$(mktemp -d) || exit 125
trap 'rm -rf "$work"' EXIT
cp -R . "$work" && cd "$work" || exit 125
iree-compile module.mlir --iree-hal-target-device=local --iree-hal-local-target-device-backends=llvm-cpu --iree-llvmcpu-target-triple=aarch64-linux-gnu --iree-llvmcpu-target-cpu=generic --iree-llvmcpu-target-cpu-features=+sve,+i8mm,+dotprod,+fullfp16 --iree-llvmcpu-enable-scalable-vectorization=true --iree-input-demote-f64-to-f32=false --iree-input-demote-i64-to-i32=false -o module.vmfb || exit 125
iree-run-module --device=local-sync --module=module.vmfb --function=run --input=@arg0.npy --input=@arg1.npy --output=@result0.npy || exit 125
iree-run-module --device=local-sync --module=module.vmfb --function=run '--input=51xi8=33 67 101 23 50 84 118 33 67 101 23 50 84 118 33 67 101 23 50 84 118 33 67 101 23 50 84 118 33 67 101 23 50 84 118 33 67 101 23 50 84 118 33 67 101 23 50 84 118 33 67' --input=17x3xi32=1 '--expected_output=17x3xi32=5 7 9 11 13 8 10 5 7 9 11 13 8 10 5 7 9 11 13 8 10 5 7 9 11 13 8 10 5 7 9 11 13 8 10 5 7 9 11 13 8 10 5 7 9 11 13 8 10 5 7' || exit 1
