func.func @main(%arg0: tensor<1xi32>, %arg1: tensor<1x4xui32>) -> tensor<1xui32> {
  %c4 = arith.constant 4 : index
  %0 = tensor.empty() : tensor<1xui32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%arg0 : tensor<1xi32>) outs(%0 : tensor<1xui32>) {
  ^bb0(%in: i32, %out: ui32):
    %2 = arith.index_cast %in : i32 to index
    %3 = arith.addi %2, %c4 : index
    %4 = linalg.index 0 : index
    %extracted = tensor.extract %arg1[%4, %3] : tensor<1x4xui32>
    linalg.yield %extracted : ui32
  } -> tensor<1xui32>
  return %1 : tensor<1xui32>
}
