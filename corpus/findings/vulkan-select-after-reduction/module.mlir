func.func @main(%arg0: tensor<1x1x2xi32>, %arg1: tensor<1x1x2x?xi32>) -> tensor<1x1x2xi32> {
  %0 = tensor.empty() : tensor<1x1x2xi32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%arg1 : tensor<1x1x2x?xi32>) outs(%arg0 : tensor<1x1x2xi32>) {
  ^bb0(%in: i32, %out: i32):
    %5 = arith.addi %in, %out : i32
    linalg.yield %5 : i32
  } -> tensor<1x1x2xi32>
  %2 = tensor.empty() : tensor<1x1x2xi1>
  %3 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} outs(%2 : tensor<1x1x2xi1>) {
  ^bb0(%out: i1):
    %5 = linalg.index 1 : index
    %6 = linalg.index 2 : index
    %7 = arith.cmpi eq, %5, %6 : index
    linalg.yield %7 : i1
  } -> tensor<1x1x2xi1>
  %c-3_i32 = arith.constant -3 : i32
  %4 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%1, %3 : tensor<1x1x2xi32>, tensor<1x1x2xi1>) outs(%0 : tensor<1x1x2xi32>) {
  ^bb0(%in: i32, %in_0: i1, %out: i32):
    %5 = arith.select %in_0, %in, %c-3_i32 : i32
    linalg.yield %5 : i32
  } -> tensor<1x1x2xi32>
  return %4 : tensor<1x1x2xi32>
}
