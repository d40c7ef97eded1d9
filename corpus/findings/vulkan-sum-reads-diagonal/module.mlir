func.func @main(%arg0: tensor<4x2xi32>, %arg1: tensor<2xf32>, %arg2: tensor<2x3xi32>, %arg3: tensor<i32>, %arg4: tensor<4x2xi1>) -> tensor<i32> {
  %c2 = arith.constant 2 : index
  %0 = tensor.empty() : tensor<4x2xi32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%arg0, %arg1, %arg4 : tensor<4x2xi32>, tensor<2xf32>, tensor<4x2xi1>) outs(%0 : tensor<4x2xi32>) {
  ^bb0(%in: i32, %in_0: f32, %in_1: i1, %out: i32):
    %3 = arith.index_cast %in : i32 to index
    %4 = arith.addi %3, %c2 : index
    %5 = arith.select %in_1, %4, %3 : index
    %6 = linalg.index 1 : index
    %extracted = tensor.extract %arg2[%5, %6] : tensor<2x3xi32>
    %7 = arith.fptosi %in_0 : f32 to i32
    %8 = arith.addi %7, %extracted : i32
    linalg.yield %8 : i32
  } -> tensor<4x2xi32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> ()>], iterator_types = ["reduction", "reduction"]} ins(%1 : tensor<4x2xi32>) outs(%arg3 : tensor<i32>) {
  ^bb0(%in: i32, %out: i32):
    %3 = arith.addi %out, %in : i32
    linalg.yield %3 : i32
  } -> tensor<i32>
  return %2 : tensor<i32>
}
