func.func private @main(%arg0: tensor<1x?x?x9xi32>, %arg1: index, %arg2: tensor<?x?x9xi32>) -> tensor<?x?x9xi32> {
  %c1 = arith.constant 1 : index
  %extracted_slice = tensor.extract_slice %arg0[0, 0, 0, 0] [1, %arg1, %c1, 9] [1, 1, 1, 1] : tensor<1x?x?x9xi32> to tensor<?x?x9xi32>
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %extracted_slice, %c0 : tensor<?x?x9xi32>
  %extracted_slice_0 = tensor.extract_slice %arg2[0, 0, 0] [%dim, %c1, 9] [1, 1, 1] : tensor<?x?x9xi32> to tensor<?x?x9xi32>
  %c4 = arith.constant 4 : index
  %0:2 = scf.for %arg3 = %c0 to %c4 step %c1 iter_args(%arg4 = %extracted_slice, %arg5 = %extracted_slice_0) -> (tensor<?x?x9xi32>, tensor<?x?x9xi32>) {
    %1 = arith.addi %arg4, %arg5 : tensor<?x?x9xi32>
    scf.yield %arg5, %1 : tensor<?x?x9xi32>, tensor<?x?x9xi32>
  }
  return %0#0 : tensor<?x?x9xi32>
}
func.func @run(%arg0: tensor<1x?x?x9xi32>, %arg1: tensor<i64>, %arg2: tensor<?x?x9xi32>) -> (tensor<?x?x9xi32>) {
  %v0 = arith.constant 1 : index
  %v1 = arith.constant 2 : index
  %v2 = tensor.dim %arg0, %v0 : tensor<1x?x?x9xi32>
  %v3 = tensor.dim %arg0, %v1 : tensor<1x?x?x9xi32>
  %v4 = flow.tensor.load %arg1 : tensor<i64>
  %v5 = arith.index_cast %v4 : i64 to index
  %v6 = util.optimization_barrier %v5 : index
  %v7 = arith.constant 0 : index
  %v8 = tensor.dim %arg2, %v7 : tensor<?x?x9xi32>
  %v9 = tensor.dim %arg2, %v0 : tensor<?x?x9xi32>
  %v10 = func.call @main(%arg0, %v6, %arg2) : (tensor<1x?x?x9xi32>, index, tensor<?x?x9xi32>) -> (tensor<?x?x9xi32>)
  %v11 = tensor.dim %v10, %v7 : tensor<?x?x9xi32>
  %v12 = tensor.dim %v10, %v0 : tensor<?x?x9xi32>
  return %v10 : tensor<?x?x9xi32>
}
