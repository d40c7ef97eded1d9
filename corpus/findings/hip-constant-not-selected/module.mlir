func.func @main(%arg0: tensor<2x3x5x5xi8>, %arg1: tensor<2x1x1x1xf32>) -> tensor<2x1x1x1xf32> {
  %0 = tensor.empty() : tensor<2x3x5x5xf16>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0 : tensor<2x3x5x5xi8>) outs(%0 : tensor<2x3x5x5xf16>) {
  ^bb0(%in: i8, %out: f16):
    %4 = arith.sitofp %in : i8 to f16
    linalg.yield %4 : f16
  } -> tensor<2x3x5x5xf16>
  %cst = arith.constant dense<[[[0.000000e+00, -2.000000e+00, -2.000000e+00, 4.000000e+00, -1.000000e+00], [0.000000e+00, -2.000000e+00, -3.000000e+00, -4.000000e+00, -2.000000e+00], [0.000000e+00, 2.000000e+00, -5.000000e+00, -3.000000e+00, 3.000000e+00], [5.000000e+00, 4.000000e+00, -1.000000e+00, 3.000000e+00, 4.000000e+00], [3.000000e+00, -3.000000e+00, 0.000000e+00, -4.000000e+00, 2.000000e+00]], [[3.000000e+00, 3.000000e+00, -4.000000e+00, 2.000000e+00, 2.000000e+00], [5.000000e+00, 0.000000e+00, -4.000000e+00, 4.000000e+00, 3.000000e+00], [2.000000e+00, 1.000000e+00, -1.000000e+00, 2.000000e+00, -1.000000e+00], [3.000000e+00, 4.000000e+00, -2.000000e+00, -4.000000e+00, 4.000000e+00], [1.000000e+00, 1.000000e+00, -4.000000e+00, 5.000000e+00, 2.000000e+00]], [[-1.000000e+00, -2.000000e+00, 0.000000e+00, 4.000000e+00, 3.000000e+00], [4.000000e+00, -5.000000e+00, -5.000000e+00, 2.000000e+00, -2.000000e+00], [2.000000e+00, -4.000000e+00, -5.000000e+00, -1.000000e+00, -1.000000e+00], [4.000000e+00, 3.000000e+00, 4.000000e+00, -5.000000e+00, -3.000000e+00], [-1.000000e+00, 2.000000e+00, -1.000000e+00, 2.000000e+00, -1.000000e+00]]]> : tensor<3x5x5xf16>
  %2 = tensor.empty() : tensor<1x3x5x5xf16>
  %broadcasted = linalg.broadcast ins(%cst : tensor<3x5x5xf16>) outs(%2 : tensor<1x3x5x5xf16>) dimensions = [0] 
  %3 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%1, %broadcasted : tensor<2x3x5x5xf16>, tensor<1x3x5x5xf16>) outs(%arg1 : tensor<2x1x1x1xf32>) -> tensor<2x1x1x1xf32>
  return %3 : tensor<2x1x1x1xf32>
}
