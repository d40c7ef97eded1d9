func.func private @main(%arg0: tensor<2x1xi32>, %arg1: i32) -> tensor<2x1x16xi32> {
  %0 = flow.dispatch.region -> (tensor<2x1x16xi32>) {
    %1 = tensor.empty() : tensor<2x1x16xi32>
    %c1_i32 = arith.constant 1 : i32
    %pack = linalg.pack %arg0 padding_value(%c1_i32 : i32) outer_dims_perm = [0, 1] inner_dims_pos = [1] inner_tiles = [16] into %1 : tensor<2x1xi32> -> tensor<2x1x16xi32>
    %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%pack : tensor<2x1x16xi32>) outs(%1 : tensor<2x1x16xi32>) {
    ^bb0(%in: i32, %out: i32):
      %3 = arith.addi %in, %arg1 : i32
      linalg.yield %3 : i32
    } -> tensor<2x1x16xi32>
    flow.return %2 : tensor<2x1x16xi32>
  }
  return %0 : tensor<2x1x16xi32>
}
func.func @run(%arg0: tensor<2x1xi32>, %arg1: tensor<i32>) -> (tensor<2x1x16xi32>) {
  %v0 = flow.tensor.load %arg1 : tensor<i32>
  %v1 = func.call @main(%arg0, %v0) : (tensor<2x1xi32>, i32) -> (tensor<2x1x16xi32>)
  return %v1 : tensor<2x1x16xi32>
}
