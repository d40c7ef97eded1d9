func.func @main(%into: tensor<4xf32>, %rows: tensor<2xi32>, %updates: tensor<2xf32>) -> tensor<4xf32> {
  %0 = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true) ins(%updates, %rows : tensor<2xf32>, tensor<2xi32>) outs(%into : tensor<4xf32>) {
  ^bb0(%update: f32, %old: f32):
    %sum = arith.addf %update, %old : f32
    iree_linalg_ext.yield %sum : f32
  } -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
