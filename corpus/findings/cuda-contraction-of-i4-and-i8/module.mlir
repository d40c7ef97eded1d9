func.func private @main(%arg0: tensor<1x1x2x1xi4>, %arg1: tensor<1x1x2x2xi8>, %arg2: tensor<1x1x1x2xi32>) -> tensor<1x1x1x2xi32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d4, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d4, d3)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<1x1x2x1xi4>, tensor<1x1x2x2xi8>) outs(%arg2 : tensor<1x1x1x2xi32>) {
  ^bb0(%in: i4, %in_0: i8, %out: i32):
    %1 = arith.extsi %in : i4 to i32
    %2 = arith.extsi %in_0 : i8 to i32
    %3 = arith.muli %1, %2 : i32
    %4 = arith.addi %out, %3 : i32
    linalg.yield %4 : i32
  } -> tensor<1x1x1x2xi32>
  return %0 : tensor<1x1x1x2xi32>
}
func.func @run(%arg0: tensor<1xi8>, %arg1: tensor<1x1x2x2xi8>, %arg2: tensor<1x1x1x2xi32>) -> (tensor<1x1x1x2xi32>) {
  %v0 = flow.tensor.bitcast %arg0 : tensor<1xi8> -> tensor<1x1x2x1xi4>
  %v1 = func.call @main(%v0, %arg1, %arg2) : (tensor<1x1x2x1xi4>, tensor<1x1x2x2xi8>, tensor<1x1x1x2xi32>) -> (tensor<1x1x1x2xi32>)
  return %v1 : tensor<1x1x1x2xi32>
}
