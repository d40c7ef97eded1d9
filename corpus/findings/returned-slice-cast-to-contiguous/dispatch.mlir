func.func @main(%x: tensor<2x?xi32>, %n: index) -> tensor<2x?xi32> {
  %0 = tensor.extract_slice %x[0, 0] [2, %n] [1, 1] : tensor<2x?xi32> to tensor<2x?xi32>
  return %0 : tensor<2x?xi32>
}
