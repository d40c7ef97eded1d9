func.func @main(%arg0: tensor<?x2xf16>, %arg1: tensor<?xf16>) -> tensor<?xf16> {
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%arg0 : tensor<?x2xf16>) outs(%arg1 : tensor<?xf16>) {
  ^bb0(%in: f16, %out: f16):
    %1 = arith.addf %in, %out : f16
    linalg.yield %1 : f16
  } -> tensor<?xf16>
  return %0 : tensor<?xf16>
}
