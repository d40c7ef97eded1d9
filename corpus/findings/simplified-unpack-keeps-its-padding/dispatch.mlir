func.func @main(%tiles: tensor<?x2xi32>, %into: tensor<?xi32>) -> tensor<?xi32> {
  %0 = linalg.unpack %tiles inner_dims_pos = [0] inner_tiles = [2] into %into : tensor<?x2xi32> -> tensor<?xi32>
  return %0 : tensor<?xi32>
}
