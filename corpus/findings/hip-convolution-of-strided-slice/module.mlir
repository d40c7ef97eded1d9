func.func @main(%in0: tensor<?x?x?x?xf32>, %in4: tensor<11x4x1x?xf32>) -> (tensor<1x?x3x?xf32>) {
  %c1 = arith.constant 1 : index
  %n2 = tensor.dim %in0, %c1 : tensor<?x?x?x?xf32>
  %t3 = tensor.extract_slice %in0[0, 0, 0, 0] [1, %n2, 8, 1] [1, 1, 1, 1] : tensor<?x?x?x?xf32> to tensor<1x?x8x1xf32>
  %c5 = arith.constant 0 : index
  %n6 = tensor.dim %in0, %c5 : tensor<?x?x?x?xf32>
  %t7 = tensor.extract_slice %in4[4, 0, 0, 0] [1, 4, 1, %n6] [4, 1, 1, 1] : tensor<11x4x1x?xf32> to tensor<1x4x1x?xf32>
  %c8 = arith.constant 0.0 : f32
  %n9 = arith.subi %n2, %c1 : index
  %c10 = arith.constant 4 : index
  %n11 = arith.divui %n9, %c10 : index
  %n12 = arith.addi %n11, %c1 : index
  %t13 = tensor.empty(%n12, %n6) : tensor<1x?x3x?xf32>
  %t14 = linalg.fill ins(%c8 : f32) outs(%t13 : tensor<1x?x3x?xf32>) -> tensor<1x?x3x?xf32>
  %t15 = linalg.conv_2d_nhwc_hwcf {dilations = dense<[1, 1]> : tensor<2xi64>, strides = dense<[4, 2]> : tensor<2xi64>} ins(%t3, %t7 : tensor<1x?x8x1xf32>, tensor<1x4x1x?xf32>) outs(%t14 : tensor<1x?x3x?xf32>) -> tensor<1x?x3x?xf32>
  return %t15 : tensor<1x?x3x?xf32>
}
