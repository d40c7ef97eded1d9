func.func @main(%arg0: tensor<1x1x8xi32>, %arg1: tensor<1x8x1xi32>, %arg2: tensor<1x2x1xi32>) -> tensor<1x2x1xi32> {
  %0 = flow.dispatch.region -> (tensor<1x2x1xi32>) {
    %c0_i32 = arith.constant 0 : i32
    %padded = tensor.pad %arg0 low[0, 1, 0] high[0, 0, 0] {
    ^bb0(%arg3: index, %arg4: index, %arg5: index):
      tensor.yield %c0_i32 : i32
    } : tensor<1x1x8xi32> to tensor<1x2x8xi32>
    %1 = linalg.conv_1d_nwc_wcf {dilations = dense<1> : tensor<1xi64>, strides = dense<1> : tensor<1xi64>} ins(%padded, %arg1 : tensor<1x2x8xi32>, tensor<1x8x1xi32>) outs(%arg2 : tensor<1x2x1xi32>) -> tensor<1x2x1xi32>
    flow.return %1 : tensor<1x2x1xi32>
  }
  return %0 : tensor<1x2x1xi32>
}
