func.func @main(%arg0: tensor<3x3xui8>) -> tensor<2x2xui8> {
  %0 = tensor.empty() : tensor<2x2xui8>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} outs(%0 : tensor<2x2xui8>) {
  ^bb0(%out: ui8):
    %2 = linalg.index 0 : index
    %3 = linalg.index 1 : index
    %extracted = tensor.extract %arg0[%2, %3] : tensor<3x3xui8>
    linalg.yield %extracted : ui8
  } -> tensor<2x2xui8>
  return %1 : tensor<2x2xui8>
}
