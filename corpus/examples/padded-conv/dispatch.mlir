func.func @main(%x: tensor<1x1x16x16xf32>, %k: tensor<1x1x3x3xf32>, %b: tensor<1xf32>) -> tensor<1x1x16x16xf32> {
  %c = arith.constant 0.0 : f32
  %p = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%i: index, %j: index, %l: index, %m: index):
    tensor.yield %c : f32
  } : tensor<1x1x16x16xf32> to tensor<1x1x18x18xf32>
  %e = tensor.empty() : tensor<1x1x16x16xf32>
  %start = linalg.broadcast ins(%b : tensor<1xf32>) outs(%e : tensor<1x1x16x16xf32>) dimensions = [0, 2, 3]
  %y = linalg.conv_2d_nchw_fchw ins(%p, %k : tensor<1x1x18x18xf32>, tensor<1x1x3x3xf32>) outs(%start : tensor<1x1x16x16xf32>) -> tensor<1x1x16x16xf32>
  return %y : tensor<1x1x16x16xf32>
}
