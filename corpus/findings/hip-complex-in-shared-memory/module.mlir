func.func @main(%arg0: tensor<1x2xcomplex<f32>>, %arg1: tensor<32x1xi32>) -> tensor<32x2xcomplex<f32>> {
  %0 = tensor.empty() : tensor<32x2xcomplex<f32>>
  %1 = iree_linalg_ext.gather dimension_map = [0] ins(%arg0, %arg1 : tensor<1x2xcomplex<f32>>, tensor<32x1xi32>) outs(%0 : tensor<32x2xcomplex<f32>>) -> tensor<32x2xcomplex<f32>>
  %c31 = arith.constant 31 : index
  %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} outs(%0 : tensor<32x2xcomplex<f32>>) {
  ^bb0(%out: complex<f32>):
    %3 = linalg.index 1 : index
    %extracted = tensor.extract %1[%c31, %3] : tensor<32x2xcomplex<f32>>
    linalg.yield %extracted : complex<f32>
  } -> tensor<32x2xcomplex<f32>>
  return %2 : tensor<32x2xcomplex<f32>>
}
