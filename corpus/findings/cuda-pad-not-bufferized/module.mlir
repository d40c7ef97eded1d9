func.func @main(%arg0: tensor<1x2x1xf32>, %arg1: tensor<1x2x1x2xf32>) -> tensor<1x3x1xf32> {
  %cst = arith.constant 0.000000e+00 : f32
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%arg1 : tensor<1x2x1x2xf32>) outs(%arg0 : tensor<1x2x1xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %out : f32
  } -> tensor<1x2x1xf32>
  %padded = tensor.pad %0 low[0, 1, 0] high[0, 0, 0] {
  ^bb0(%arg2: index, %arg3: index, %arg4: index):
    tensor.yield %cst : f32
  } : tensor<1x2x1xf32> to tensor<1x3x1xf32>
  return %padded : tensor<1x3x1xf32>
}
