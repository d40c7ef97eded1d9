func.func @main(%arg0: tensor<32x2xf32>, %arg1: tensor<1x8xf32>, %arg2: tensor<1x2xf32>) -> tensor<1x2xf32> {
  %extracted_slice = tensor.extract_slice %arg0[0, 0] [8, 2] [4, 1] : tensor<32x2xf32> to tensor<8x2xf32>
  %0 = linalg.matmul ins(%arg1, %extracted_slice : tensor<1x8xf32>, tensor<8x2xf32>) outs(%arg2 : tensor<1x2xf32>) -> tensor<1x2xf32>
  return %0 : tensor<1x2xf32>
}
