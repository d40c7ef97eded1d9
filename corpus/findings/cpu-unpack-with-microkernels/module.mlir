func.func @main(%arg0: tensor<?x1x1x1x1xi64>, %arg1: tensor<?x2x5x2x4xi64>) -> tensor<?x3x20xi64> {
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %arg0, %c0 : tensor<?x1x1x1x1xi64>
  %0 = tensor.empty(%dim) : tensor<?x3x20xi64>
  %unpack = linalg.unpack %arg1 outer_dims_perm = [0, 1, 2] inner_dims_pos = [1, 2] inner_tiles = [2, 4] into %0 : tensor<?x2x5x2x4xi64> -> tensor<?x3x20xi64>
  return %unpack : tensor<?x3x20xi64>
}
