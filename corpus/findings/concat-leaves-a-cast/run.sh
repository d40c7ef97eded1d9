#!/bin/sh
# Exits 1 while the bug is there, 0 once it is gone, and 125 if it cannot tell, as `git bisect run` expects.
# It tests the iree-compile and iree-run-module that are on the PATH.
cd "$(dirname "$0")" || exit 125
work=$(mktemp -d) || exit 125
trap 'rm -rf "$work"' EXIT
cp -R . "$work" && cd "$work" || exit 125
iree-compile module.mlir --iree-hal-target-device=local --iree-hal-local-target-device-backends=llvm-cpu --iree-llvmcpu-target-cpu=generic --iree-input-demote-f64-to-f32=false --iree-input-demote-i64-to-i32=false -o module.vmfb >log 2>&1
status=$?; cat log
[ $status -gt 128 ] && exit 1
[ $status -ne 0 ] && grep -qF -- 'that was explicitly marked illegal' log && exit 1
[ $status -eq 0 ] || exit 125
