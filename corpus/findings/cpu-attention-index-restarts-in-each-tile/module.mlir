func.func @main(%query: tensor<2x1xf32>, %key: tensor<2x1xf32>, %value: tensor<2x1xf32>) -> tensor<2x1xf32> {
  %one = arith.constant 1.0 : f32
  %empty = tensor.empty() : tensor<2x1xf32>
  %result = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(row, key, c, n) -> (row, c)>, affine_map<(row, key, c, n) -> (key, c)>, affine_map<(row, key, c, n) -> (key, n)>,
      affine_map<(row, key, c, n) -> ()>, affine_map<(row, key, c, n) -> (row, n)>]>
      ins(%query, %key, %value, %one : tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x1xf32>, f32) outs(%empty : tensor<2x1xf32>) {
  ^bb0(%score: f32):
    %row = iree_linalg_ext.index 0 : index
    %column = iree_linalg_ext.index 1 : index
    %own = arith.cmpi eq, %row, %column : index
    %far = arith.constant -1.0e4 : f32
    %kept = arith.select %own, %score, %far : f32
    iree_linalg_ext.yield %kept : f32
  } -> tensor<2x1xf32>
  return %result : tensor<2x1xf32>
}
