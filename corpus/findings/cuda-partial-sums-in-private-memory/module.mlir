func.func @main(%x: tensor<?x?xi32>, %a: tensor<?x?x?xi32>) -> tensor<?x?xi32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %batch = tensor.dim %a, %c0 : tensor<?x?x?xi32>
  %n = tensor.dim %a, %c2 : tensor<?x?x?xi32>
  %zero = arith.constant 0 : i32
  %empty = tensor.empty(%batch, %n) : tensor<?x?xi32>
  %start = linalg.fill ins(%zero : i32) outs(%empty : tensor<?x?xi32>) -> tensor<?x?xi32>
  %0 = linalg.batch_vecmat ins(%x, %a : tensor<?x?xi32>, tensor<?x?x?xi32>) outs(%start : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}
