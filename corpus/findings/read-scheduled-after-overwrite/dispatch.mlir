func.func @main(%arg0: tensor<2xi32>, %arg1: tensor<2x1xi32>, %arg2: tensor<1x1xi32>, %arg3: tensor<2x1xi32>) -> (tensor<2xi32>, tensor<2x1xi32>) {
  %c0_i32 = arith.constant 0 : i32
  %padded = tensor.pad %arg2 low[0, 0] high[1, 0] {
  ^bb0(%arg4: index, %arg5: index):
    tensor.yield %c0_i32 : i32
  } : tensor<1x1xi32> to tensor<2x1xi32>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%padded : tensor<2x1xi32>) outs(%arg0 : tensor<2xi32>) {
  ^bb0(%in: i32, %out: i32):
    %2 = arith.addi %out, %in : i32
    linalg.yield %2 : i32
  } -> tensor<2xi32>
  %1 = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true) ins(%arg3, %arg1 : tensor<2x1xi32>, tensor<2x1xi32>) outs(%padded : tensor<2x1xi32>) {
  ^bb0(%arg4: i32, %arg5: i32):
    iree_linalg_ext.yield %arg4 : i32
  } -> tensor<2x1xi32>
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %extracted = tensor.extract %1[%c1, %c0] : tensor<2x1xi32>
  %inserted = tensor.insert %extracted into %1[%c0, %c0] : tensor<2x1xi32>
  return %0, %inserted : tensor<2xi32>, tensor<2x1xi32>
}
