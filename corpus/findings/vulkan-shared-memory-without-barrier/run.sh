#!/bin/sh
# Exits 1 while the bug is there, 0 once it is gone, and 125 if it cannot tell, as `git bisect run` expects.
# It tests the iree-compile and iree-run-module that are on the PATH.
cd "$(dirname "$0")" || exit 125
work=$(mktemp -d) || exit 125
trap 'rm -rf "$work"' EXIT
cp -R . "$work" && cd "$work" || exit 125
iree-compile module.mlir --iree-hal-target-device=vulkan --iree-vulkan-target=llvmpipe --iree-input-demote-f64-to-f32=false --iree-input-demote-i64-to-i32=false -o module.vmfb || exit 125
iree-run-module --device=vulkan --module=module.vmfb --function=main --input=@arg0.npy --input=@arg1.npy --input=@arg2.npy --input=@arg3.npy --output=@result0.npy || exit 125
iree-run-module --device=vulkan --module=module.vmfb --function=main --input=2x1xi32=1 --input=2x2x1xi32=1 --input=5x1x2xi32=1 --input=2x5xi32=1 --expected_output=2x5xi32=3 || exit 1
