func.func @main(%x: tensor<2x8x15x16xf32>, %w: tensor<8x5x5xf32>, %start: tensor<2x8x4x16xf32>) -> tensor<2x8x4x16xf32> {
  %r = flow.dispatch.region -> (tensor<2x8x4x16xf32>) {
    %zero = arith.constant 0.0 : f32
    %padded = tensor.pad %x low[0, 0, 2, 2] high[0, 0, 2, 2] {
    ^bb0(%n: index, %c: index, %h: index, %v: index):
      tensor.yield %zero : f32
    } : tensor<2x8x15x16xf32> to tensor<2x8x19x20xf32>
    %sum = linalg.depthwise_conv_2d_nchw_chw {dilations = dense<1> : tensor<2xi64>, strides = dense<[4, 1]> : tensor<2xi64>}
        ins(%padded, %w : tensor<2x8x19x20xf32>, tensor<8x5x5xf32>) outs(%start : tensor<2x8x4x16xf32>) -> tensor<2x8x4x16xf32>
    flow.return %sum : tensor<2x8x4x16xf32>
  }
  return %r : tensor<2x8x4x16xf32>
}
