func.func @main(%a: tensor<?x19x?xf32>, %b: tensor<?x?x5xf32>, %c: tensor<?x17x5xf32>) -> tensor<?x17x5xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %a, %c0 : tensor<?x19x?xf32>
  %k = tensor.dim %a, %c2 : tensor<?x19x?xf32>
  %rows = tensor.extract_slice %a[0, 2, 0] [%n, 17, %k] [1, 1, 1] : tensor<?x19x?xf32> to tensor<?x17x?xf32>
  %0 = linalg.batch_matmul ins(%rows, %b : tensor<?x17x?xf32>, tensor<?x?x5xf32>) outs(%c : tensor<?x17x5xf32>) -> tensor<?x17x5xf32>
  return %0 : tensor<?x17x5xf32>
}
