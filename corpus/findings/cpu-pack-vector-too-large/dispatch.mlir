func.func @main(%arg0: tensor<?x1xf32>, %arg1: tensor<?x1x1xf32>) -> tensor<?x1x1xf32> {
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %arg0, %c0 : tensor<?x1xf32>
  %0 = flow.dispatch.region -> (tensor<?x1x1xf32>{%dim}) {
    %c0_0 = arith.constant 0 : index
    %dim_1 = tensor.dim %arg0, %c0_0 : tensor<?x1xf32>
    %1 = tensor.empty(%dim_1) : tensor<?x1x1xf32>
    %cst = arith.constant -3.000000e+00 : f32
    %pack = linalg.pack %arg0 padding_value(%cst : f32) outer_dims_perm = [0, 1] inner_dims_pos = [0] inner_tiles = [1] into %1 : tensor<?x1xf32> -> tensor<?x1x1xf32>
    %cst_2 = arith.constant 5.000000e+00 : f32
    %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%pack, %arg1 : tensor<?x1x1xf32>, tensor<?x1x1xf32>) outs(%1 : tensor<?x1x1xf32>) {
    ^bb0(%in: f32, %in_3: f32, %out: f32):
      %3 = arith.cmpf ole, %in, %cst_2 : f32
      %4 = arith.select %3, %in_3, %in : f32
      linalg.yield %4 : f32
    } -> tensor<?x1x1xf32>
    flow.return %2 : tensor<?x1x1xf32>
  }
  return %0 : tensor<?x1x1xf32>
}
