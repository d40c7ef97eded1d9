func.func @main(%arg0: tensor<1x1x1x?xcomplex<f32>>, %arg1: tensor<1x1x1x1xcomplex<f32>>) -> tensor<1x1x1x1xcomplex<f32>> {
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d4)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction"]} ins(%arg0 : tensor<1x1x1x?xcomplex<f32>>) outs(%arg1 : tensor<1x1x1x1xcomplex<f32>>) {
  ^bb0(%in: complex<f32>, %out: complex<f32>):
    %1 = complex.add %out, %in : complex<f32>
    linalg.yield %1 : complex<f32>
  } -> tensor<1x1x1x1xcomplex<f32>>
  return %0 : tensor<1x1x1x1xcomplex<f32>>
}
