func.func @main(%x: tensor<3xf32>) -> tensor<1xf32> {
  %i = stablehlo.constant dense<[200]> : tensor<1xui8>
  %y = "stablehlo.gather"(%x, %i) {dimension_numbers = #stablehlo.gather<offset_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1>} : (tensor<3xf32>, tensor<1xui8>) -> tensor<1xf32>
  return %y : tensor<1xf32>
}
