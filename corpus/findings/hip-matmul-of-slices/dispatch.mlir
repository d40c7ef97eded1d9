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
      %0 = iree_tensor_ext.dispatch.workload.ordinal %arg3, 0 : index
      %1 = iree_tensor_ext.dispatch.tensor.load %arg0, offsets = [0, 0], sizes = [%0, %c63], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x?xf32>>{%0, %c63} -> tensor<?x?xf32>
      %2 = iree_tensor_ext.dispatch.tensor.load %arg1, offsets = [0, 0], sizes = [%c61, %c24], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x?xf32>>{%c61, %c24} -> tensor<?x?xf32>
      %3 = iree_tensor_ext.dispatch.tensor.load %arg2, offsets = [0], sizes = [%c24], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>{%c24} -> tensor<?xf32>
      %extracted_slice = tensor.extract_slice %1[1, 0] [2, 61] [1, 1] : tensor<?x?xf32> to tensor<2x61xf32>
      %extracted_slice_0 = tensor.extract_slice %2[0, 0] [61, 24] [1, 1] : tensor<?x?xf32> to tensor<61x24xf32>
      %cast = tensor.cast %3 : tensor<?xf32> to tensor<24xf32>
      %4 = tensor.empty() : tensor<2x24xf32>
      %5 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%cast : tensor<24xf32>) outs(%4 : tensor<2x24xf32>) {
      ^bb0(%in: f32, %out: f32):
        linalg.yield %in : f32
      } -> tensor<2x24xf32>
      %6 = linalg.matmul ins(%extracted_slice, %extracted_slice_0 : tensor<2x61xf32>, tensor<61x24xf32>) outs(%5 : tensor<2x24xf32>) -> tensor<2x24xf32>
      iree_tensor_ext.dispatch.tensor.store %6, %arg4, offsets = [0, 0], sizes = [2, 24], strides = [1, 1] : tensor<2x24xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x24xf32>>
      return
    }
  }
}
