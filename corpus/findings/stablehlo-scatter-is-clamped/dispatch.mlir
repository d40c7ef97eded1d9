func.func @main(%x: tensor<3xi32>, %i: tensor<1xi32>, %u: tensor<2xi32>) -> tensor<3xi32> {
  %y = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%old: tensor<i32>, %new: tensor<i32>):
    stablehlo.return %new : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 0>} : (tensor<3xi32>, tensor<1xi32>, tensor<2xi32>) -> tensor<3xi32>
  return %y : tensor<3xi32>
}
