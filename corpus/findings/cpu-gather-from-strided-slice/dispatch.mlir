func.func @main(%arg0: tensor<3xi32>) -> tensor<2xi32> {
  %extracted_slice = tensor.extract_slice %arg0[0] [2] [2] : tensor<3xi32> to tensor<2xi32>
  %0 = tosa.reverse %extracted_slice axis(0) : (tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
