flow.executable private @executable {
  flow.executable.export public @main workgroups(%arg0: index, %arg1: index, %arg2: index, %arg3: index) -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0, %arg1, %arg2, %arg3)
    flow.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @main(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x?xf32>>, %arg1: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x?xf32>>, %arg2: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>, %arg3: index, %arg4: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x24xf32>>) {
      %c63 = arith.constant 63 : index
      %c61 = arith.constant 61 : index
      %c24 = arith.constant 24 : index
      %0 = flow.dispatch.tie_shape %arg1 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x?xf32>>{%c61, %c24}
      %1 = flow.dispatch.tie_shape %arg2 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>{%c24}
      %2 = iree_tensor_ext.dispatch.workload.ordinal %arg3, 0 : index
      %3 = flow.dispatch.tie_shape %arg0 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x?xf32>>{%2, %c63}
      %4 = iree_tensor_ext.dispatch.tensor.load %3, offsets = [0, 0], sizes = [%2, %c63], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x?xf32>>{%2, %c63} -> tensor<?x?xf32>
      %5 = iree_tensor_ext.dispatch.tensor.load %0, offsets = [0, 0], sizes = [%c61, %c24], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x?xf32>>{%c61, %c24} -> tensor<?x?xf32>
      %6 = iree_tensor_ext.dispatch.tensor.load %1, offsets = [0], sizes = [%c24], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>{%c24} -> tensor<?xf32>
      %extracted_slice = tensor.extract_slice %4[1, 0] [2, 61] [1, 1] : tensor<?x?xf32> to tensor<2x61xf32>
      %extracted_slice_0 = tensor.extract_slice %5[0, 0] [61, 24] [1, 1] : tensor<?x?xf32> to tensor<61x24xf32>
      %cast = tensor.cast %6 : tensor<?xf32> to tensor<24xf32>
      %7 = tensor.empty() : tensor<2x24xf32>
      %8 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%cast : tensor<24xf32>) outs(%7 : tensor<2x24xf32>) {
      ^bb0(%in: f32, %out: f32):
        linalg.yield %in : f32
      } -> tensor<2x24xf32>
      %9 = linalg.matmul ins(%extracted_slice, %extracted_slice_0 : tensor<2x61xf32>, tensor<61x24xf32>) outs(%8 : tensor<2x24xf32>) -> tensor<2x24xf32>
      iree_tensor_ext.dispatch.tensor.store %9, %arg4, offsets = [0, 0], sizes = [2, 24], strides = [1, 1] : tensor<2x24xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x24xf32>>
      return
    }
  }
}
func.func @run(%arg0: tensor<?x?xf32>, %arg1: tensor<?x?xf32>, %arg2: tensor<?xf32>, %arg3: tensor<i64>, %arg4: tensor<i64>, %arg5: tensor<i64>) -> (tensor<2x24xf32>) {
  %v0 = arith.constant 0 : index
  %v1 = arith.constant 1 : index
  %v2 = tensor.dim %arg0, %v0 : tensor<?x?xf32>
  %v3 = tensor.dim %arg0, %v1 : tensor<?x?xf32>
  %v4 = tensor.dim %arg1, %v0 : tensor<?x?xf32>
  %v5 = tensor.dim %arg1, %v1 : tensor<?x?xf32>
  %v6 = tensor.dim %arg2, %v0 : tensor<?xf32>
  %v7 = flow.tensor.load %arg3 : tensor<i64>
  %v8 = arith.index_cast %v7 : i64 to index
  %v9 = util.optimization_barrier %v8 : index
  %v10 = flow.tensor.load %arg4 : tensor<i64>
  %v11 = arith.index_cast %v10 : i64 to index
  %v12 = util.optimization_barrier %v11 : index
  %v13 = flow.tensor.load %arg5 : tensor<i64>
  %v14 = arith.index_cast %v13 : i64 to index
  %v15 = util.optimization_barrier %v14 : index
  %v16 = flow.dispatch @executable::@main[%v2, %v9, %v12, %v15](%arg0, %arg1, %arg2, %v2) : (tensor<?x?xf32>{%v2, %v3}, tensor<?x?xf32>{%v4, %v5}, tensor<?xf32>{%v5}, index) -> (tensor<2x24xf32>)
  return %v16 : tensor<2x24xf32>
}
