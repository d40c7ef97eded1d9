func.func @main(%image: tensor<16x6xf32>, %filter: tensor<3x3xf32>, %start: tensor<14x4xf32>, %other: tensor<4x14x4xf32>) -> tensor<4x14x4xf32> {
  %sum = linalg.conv_2d ins(%image, %filter : tensor<16x6xf32>, tensor<3x3xf32>) outs(%start : tensor<14x4xf32>) -> tensor<14x4xf32>
  %empty = tensor.empty() : tensor<4x14x4xf32>
  %result = linalg.generic {indexing_maps = [affine_map<(b, i, j) -> (i, j)>, affine_map<(b, i, j) -> (b, i, j)>, affine_map<(b, i, j) -> (b, i, j)>], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%sum, %other : tensor<14x4xf32>, tensor<4x14x4xf32>) outs(%empty : tensor<4x14x4xf32>) {
  ^bb0(%x: f32, %y: f32, %unused: f32):
    %difference = arith.subf %x, %y : f32
    linalg.yield %difference : f32
  } -> tensor<4x14x4xf32>
  return %result : tensor<4x14x4xf32>
}
