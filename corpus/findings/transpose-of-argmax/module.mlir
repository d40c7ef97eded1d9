func.func @main(%arg0: tensor<2x2x1xf32>, %arg1: tensor<2x2xi32>, %arg2: tensor<2x2xf32>, %arg3: tensor<2x2x1xi32>) -> tensor<2x2xi32> {
  %0:2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0, %arg3 : tensor<2x2x1xf32>, tensor<2x2x1xi32>) outs(%arg2, %arg1 : tensor<2x2xf32>, tensor<2x2xi32>) {
  ^bb0(%in: f32, %in_0: i32, %out: f32, %out_1: i32):
    %2 = arith.cmpf ogt, %in, %out : f32
    %3 = arith.select %2, %in_0, %out_1 : i32
    linalg.yield %in, %3 : f32, i32
  } -> (tensor<2x2xf32>, tensor<2x2xi32>)
  %1 = tensor.empty() : tensor<2x2xi32>
  %transposed = linalg.transpose ins(%0#1 : tensor<2x2xi32>) outs(%1 : tensor<2x2xi32>) permutation = [1, 0] 
  return %transposed : tensor<2x2xi32>
}
