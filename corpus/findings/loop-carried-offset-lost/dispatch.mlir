func.func @main(%arg0: tensor<1x?x?x9xi32>, %arg1: index, %arg2: tensor<?x?x9xi32>) -> tensor<?x?x9xi32> {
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
