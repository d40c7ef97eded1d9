#!/bin/sh
# Exits 1 while the bug is there, 0 once it is gone, and 125 if it cannot tell, as `git bisect run` expects.
# It tests the iree-compile and iree-run-module that are on the PATH.
cd "$(dirname "$0")" || exit 125
work=$(mktemp -d) || exit 125
trap 'rm -rf "$work"' EXIT
cp -R . "$work" && cd "$work" || exit 125
iree-compile module.mlir --iree-hal-target-device=vulkan --iree-input-demote-f64-to-f32=false --iree-input-demote-i64-to-i32=false -o module.vmfb || exit 125
iree-run-module --device=vulkan --module=module.vmfb --function=main --input=@arg0.npy --input=@arg1.npy --input=@arg2.npy --output=@result0.npy || exit 125
iree-run-module --device=vulkan --module=module.vmfb --function=main --input=1x64x3xi32=0 --input=1x1x4xi32=1 --input=1x64x3x1x2xi32=0 --expected_output=1x64x3xi32=2 || exit 1
