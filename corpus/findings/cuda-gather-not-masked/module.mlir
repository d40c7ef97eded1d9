func.func @main(%arg0: tensor<1x1x?xi32>, %arg1: tensor<1x1xi32>, %arg2: tensor<1x1x1xi32>, %arg3: tensor<1x1x2xi32>, %arg4: tensor<1x1x1x?xi32>) -> tensor<1x1x1xi32> {
  %c2 = arith.constant 2 : index
  %dim = tensor.dim %arg0, %c2 : tensor<1x1x?xi32>
  %c1 = arith.constant 1 : index
  %0 = tensor.empty(%dim) : tensor<1x1x1x?xi32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d1, d2)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg1, %arg4 : tensor<1x1xi32>, tensor<1x1x1x?xi32>) outs(%0 : tensor<1x1x1x?xi32>) {
  ^bb0(%in: i32, %in_0: i32, %out: i32):
    %3 = arith.index_cast %in : i32 to index
    %4 = arith.addi %3, %c1 : index
    %5 = linalg.index 0 : index
    %6 = linalg.index 3 : index
    %extracted = tensor.extract %arg3[%5, %4, %6] : tensor<1x1x2xi32>
    %7 = arith.addi %extracted, %in_0 : i32
    linalg.yield %7 : i32
  } -> tensor<1x1x1x?xi32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%1 : tensor<1x1x1x?xi32>) outs(%arg2 : tensor<1x1x1xi32>) {
  ^bb0(%in: i32, %out: i32):
    %3 = arith.addi %in, %out : i32
    linalg.yield %3 : i32
  } -> tensor<1x1x1xi32>
  return %2 : tensor<1x1x1xi32>
}
