#!/bin/sh
# Exits 1 while the bug is there, 0 once it is gone, and 125 if it cannot tell, as `git bisect run` expects.
# It tests the iree-compile and iree-run-module that are on the PATH.
cd "$(dirname "$0")" || exit 125
work=$(mktemp -d) || exit 125
trap 'rm -rf "$work"' EXIT
cp -R . "$work" && cd "$work" || exit 125
iree-compile module.mlir --iree-hal-target-device=local --iree-hal-local-target-device-backends=llvm-cpu --iree-input-demote-f64-to-f32=false --iree-input-demote-i64-to-i32=false --iree-llvmcpu-target-cpu=generic -o module.vmfb || exit 125
iree-run-module --device=local-sync --module=module.vmfb --function=main --input=@arg0.npy --output=@result0.npy || exit 125
iree-run-module --device=local-sync --module=module.vmfb --function=main '--input=8xf32=1e+15 1.1428571e+15 1.2857143e+15 1.4285715e+15 1.5714285e+15 1.7142857e+15 1.8571429e+15 2e+15' '--expected_output=8xf32=0.9944343 0.78397614 0.09728041 -0.8893466 0.94108623 -0.79395384 -0.08110557 0.20954417' --expected_f32_threshold=1.97e+12 || exit 1
