func.func @main(%x: tensor<7x43xf32>, %rows: tensor<2x1xi32>, %y: tensor<2x86xf32>) -> tensor<2x86xf32> {
  %empty = tensor.empty() : tensor<2x43xf32>
  %0 = iree_linalg_ext.gather dimension_map = [0] ins(%x, %rows : tensor<7x43xf32>, tensor<2x1xi32>) outs(%empty : tensor<2x43xf32>) -> tensor<2x43xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j mod 43)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} ins(%0 : tensor<2x43xf32>) outs(%y : tensor<2x86xf32>) {
  ^bb0(%a: f32, %b: f32):
    %2 = arith.mulf %a, %b : f32
    linalg.yield %2 : f32
  } -> tensor<2x86xf32>
  return %1 : tensor<2x86xf32>
}
