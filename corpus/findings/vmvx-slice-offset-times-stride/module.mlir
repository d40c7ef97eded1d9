func.func @main(%arg0: tensor<3x1xf32>) -> tensor<1x1xf32> {
  %extracted_slice = tensor.extract_slice %arg0[1, 0] [1, 1] [2, 1] : tensor<3x1xf32> to tensor<1x1xf32>
  return %extracted_slice : tensor<1x1xf32>
}
