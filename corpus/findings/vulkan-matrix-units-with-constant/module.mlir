func.func @main(%arg0: tensor<16x16xf16>, %arg1: tensor<16x16xf32>) -> tensor<16x16xf32> {
  %cst = arith.constant dense<3.000000e+00> : tensor<16x16xf16>
  %0 = linalg.matmul ins(%arg0, %cst : tensor<16x16xf16>, tensor<16x16xf16>) outs(%arg1 : tensor<16x16xf32>) -> tensor<16x16xf32>
  return %0 : tensor<16x16xf32>
}
