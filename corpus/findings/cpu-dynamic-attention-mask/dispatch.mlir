func.func @main(%in0: tensor<?x9x33xf32>, %in1: tensor<?x?x33xf32>, %in2: tensor<?x?x1xf32>) -> (tensor<?x9x1xf32>) {
  %c3 = arith.constant 0.0625 : f32
  %c4 = arith.constant 0 : index
  %n5 = tensor.dim %in0, %c4 : tensor<?x9x33xf32>
  %t6 = tensor.empty(%n5) : tensor<?x9x1xf32>
  %t8 = iree_linalg_ext.attention <indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d3, d0, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d3, d4)>, affine_map<(d0, d1, d2, d3, d4) -> ()>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d4)>]>
      ins(%in0, %in1, %in2, %c3 : tensor<?x9x33xf32>, tensor<?x?x33xf32>, tensor<?x?x1xf32>, f32) outs(%t6 : tensor<?x9x1xf32>) {
  ^bb0(%x7: f32):
    iree_linalg_ext.yield %x7 : f32
  } -> tensor<?x9x1xf32>
  return %t8 : tensor<?x9x1xf32>
}
