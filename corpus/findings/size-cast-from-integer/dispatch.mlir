func.func @main(%x: tensor<?x2xf32>, %size: tensor<i32>, %y: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %rows = tensor.extract %size[] : tensor<i32>
  %n = arith.index_cast %rows : i32 to index
  %part = tensor.extract_slice %x[0, 0] [%n, 1] [1, 1] : tensor<?x2xf32> to tensor<?x1xf32>
  %0 = tensor.insert_slice %part into %y[0, 1] [%n, 1] [1, 1] : tensor<?x1xf32> into tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}
