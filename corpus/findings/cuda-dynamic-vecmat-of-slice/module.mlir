flow.executable private @executable {
  flow.executable.export public @main workgroups(%arg0: index, %arg1: index, %arg2: index, %arg3: index, %arg4: index, %arg5: index) -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0, %arg1, %arg2, %arg3, %arg4, %arg5)
    flow.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @main(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>, %arg1: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x?xf32>>, %arg2: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?xf32>>, %arg3: index, %arg4: index, %arg5: index, %arg6: index, %arg7: index, %arg8: index) {
      %c3 = arith.constant 3 : index
      %0 = flow.dispatch.tie_shape %arg0 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>{%c3}
      %c39 = arith.constant 39 : index
      %1 = iree_tensor_ext.dispatch.workload.ordinal %arg4, 1 : index
      %2 = flow.dispatch.tie_shape %arg1 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x?xf32>>{%1, %c39}
      %3 = iree_tensor_ext.dispatch.workload.ordinal %arg6, 3 : index
      %4 = flow.dispatch.tie_shape %arg2 : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?xf32>>{%3}
      %5 = iree_tensor_ext.dispatch.workload.ordinal %arg7, 4 : index
      %6 = iree_tensor_ext.dispatch.workload.ordinal %arg8, 5 : index
      %7 = iree_tensor_ext.dispatch.tensor.load %0, offsets = [0], sizes = [%c3], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>{%c3} -> tensor<?xf32>
      %8 = iree_tensor_ext.dispatch.tensor.load %2, offsets = [0, 0], sizes = [%1, %c39], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x?xf32>>{%1, %c39} -> tensor<?x?xf32>
      %9 = iree_tensor_ext.dispatch.tensor.load %4, offsets = [0], sizes = [%3], strides = [1] : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?xf32>>{%3} -> tensor<?xf32>
      %extracted_slice = tensor.extract_slice %7[0] [%5] [1] : tensor<?xf32> to tensor<?xf32>
      %c0 = arith.constant 0 : index
      %dim = tensor.dim %8, %c0 : tensor<?x?xf32>
      %extracted_slice_0 = tensor.extract_slice %8[0, 0] [%dim, %6] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
      %10 = linalg.vecmat ins(%extracted_slice, %extracted_slice_0 : tensor<?xf32>, tensor<?x?xf32>) outs(%9 : tensor<?xf32>) -> tensor<?xf32>
      iree_tensor_ext.dispatch.tensor.store %10, %arg2, offsets = [0], sizes = [%3], strides = [1] : tensor<?xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?xf32>>{%3}
      return
    }
  }
}
func.func @run(%arg0: tensor<?xf32>, %arg1: tensor<?x?xf32>, %arg2: tensor<?xf32>, %arg3: tensor<i64>, %arg4: tensor<i64>, %arg5: tensor<i64>, %arg6: tensor<i64>, %arg7: tensor<i64>, %arg8: tensor<i64>) -> (tensor<?xf32>) {
  %v0 = arith.constant 0 : index
  %v1 = tensor.dim %arg0, %v0 : tensor<?xf32>
  %v2 = arith.constant 1 : index
  %v3 = tensor.dim %arg1, %v0 : tensor<?x?xf32>
  %v4 = tensor.dim %arg1, %v2 : tensor<?x?xf32>
  %v5 = tensor.dim %arg2, %v0 : tensor<?xf32>
  %v6 = flow.tensor.load %arg3 : tensor<i64>
  %v7 = arith.index_cast %v6 : i64 to index
  %v8 = util.optimization_barrier %v7 : index
  %v9 = flow.tensor.load %arg4 : tensor<i64>
  %v10 = arith.index_cast %v9 : i64 to index
  %v11 = util.optimization_barrier %v10 : index
  %v12 = flow.tensor.load %arg5 : tensor<i64>
  %v13 = arith.index_cast %v12 : i64 to index
  %v14 = util.optimization_barrier %v13 : index
  %v15 = flow.tensor.load %arg6 : tensor<i64>
  %v16 = arith.index_cast %v15 : i64 to index
  %v17 = util.optimization_barrier %v16 : index
  %v18 = flow.tensor.load %arg7 : tensor<i64>
  %v19 = arith.index_cast %v18 : i64 to index
  %v20 = util.optimization_barrier %v19 : index
  %v21 = flow.tensor.load %arg8 : tensor<i64>
  %v22 = arith.index_cast %v21 : i64 to index
  %v23 = util.optimization_barrier %v22 : index
  %v24 = flow.dispatch @executable::@main[%v20, %v3, %v23, %v5, %v14, %v17](%arg0, %arg1, %arg2, %v8, %v3, %v11, %v5, %v14, %v17) : (tensor<?xf32>{%v1}, tensor<?x?xf32>{%v3, %v4}, tensor<?xf32>{%v5}, index, index, index, index, index, index) -> (%arg2 as tensor<?xf32>{%v5})
  return %v24 : tensor<?xf32>
}
