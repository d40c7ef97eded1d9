func.func @main(%arg0: tensor<1x1x2x2x2xi1>, %arg1: tensor<1x1x2x2x2xi1>, %arg2: tensor<1x1x2x2x2xi1>) -> tensor<1x2x2x4x1xi1> {
  %0 = tensor.empty() : tensor<1x2x2x2x1xi1>
  %1:2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>, affine_map<(d0, d1, d2, d3, d4) -> (d1, d3, d4, d2, d0)>, affine_map<(d0, d1, d2, d3, d4) -> (d1, d3, d4, d2, d0)>], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%arg0, %arg1, %arg2 : tensor<1x1x2x2x2xi1>, tensor<1x1x2x2x2xi1>, tensor<1x1x2x2x2xi1>) outs(%0, %0 : tensor<1x2x2x2x1xi1>, tensor<1x2x2x2x1xi1>) {
  ^bb0(%in: i1, %in_0: i1, %in_1: i1, %out: i1, %out_2: i1):
    %2 = arith.xori %in_1, %in_0 : i1
    linalg.yield %2, %in : i1, i1
  } -> (tensor<1x2x2x2x1xi1>, tensor<1x2x2x2x1xi1>)
  %concat = tensor.concat dim(3) %1#1, %1#0 : (tensor<1x2x2x2x1xi1>, tensor<1x2x2x2x1xi1>) -> tensor<1x2x2x4x1xi1>
  return %concat : tensor<1x2x2x4x1xi1>
}
