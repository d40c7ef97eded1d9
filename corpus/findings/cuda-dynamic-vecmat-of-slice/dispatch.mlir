flow.executable private @executable {
  flow.executable.export public @main workgroups(%arg0: index, %arg1: index, %arg2: index, %arg3: index, %arg4: index, %arg5: index) -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0, %arg1, %arg2, %arg3, %arg4, %arg5)
    flow.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @main(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>, %arg1: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x?xf32>>, %arg2: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?xf32>>, %arg3: index, %arg4: index, %arg5: index, %arg6: index, %arg7: index, %arg8: index) {
      %c3 = arith.constant 3 : index
      %c39 = arith.constant 39 : index
      %0 = iree_tensor_ext.dispatch.workload.ordinal %arg4, 1 : index
      %1 = iree_tensor_ext.dispatch.workload.ordinal %arg6, 3 : index
      %2 = iree_tensor_ext.dispatch.workload.ordinal %arg7, 4 : index
      %3 = iree_tensor_ext.dispatch.workload.ordinal %arg8, 5 : index
      %4 = iree_tensor_ext.dispatch.tensor.load %arg0, offsets = [0], sizes = [%c3], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>{%c3} -> tensor<?xf32>
      %5 = iree_tensor_ext.dispatch.tensor.load %arg1, offsets = [0, 0], sizes = [%0, %c39], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x?xf32>>{%0, %c39} -> tensor<?x?xf32>
      %6 = iree_tensor_ext.dispatch.tensor.load %arg2, offsets = [0], sizes = [%1], strides = [1] : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?xf32>>{%1} -> tensor<?xf32>
      %extracted_slice = tensor.extract_slice %4[0] [%2] [1] : tensor<?xf32> to tensor<?xf32>
      %c0 = arith.constant 0 : index
      %dim = tensor.dim %5, %c0 : tensor<?x?xf32>
      %extracted_slice_0 = tensor.extract_slice %5[0, 0] [%dim, %3] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
      %7 = linalg.vecmat ins(%extracted_slice, %extracted_slice_0 : tensor<?xf32>, tensor<?x?xf32>) outs(%6 : tensor<?xf32>) -> tensor<?xf32>
      iree_tensor_ext.dispatch.tensor.store %7, %arg2, offsets = [0], sizes = [%1], strides = [1] : tensor<?xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?xf32>>{%1}
      return
    }
  }
}
