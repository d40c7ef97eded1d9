flow.executable private @executable {
  flow.executable.export public @main workgroups(%arg0: index) -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0)
    flow.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @main(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<16x16xi8>>, %arg1: !iree_tensor_ext.dispatch.tensor<readonly:tensor<16x?xi8>>, %arg2: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xi32>>, %arg3: index, %arg4: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<16x32xi32>>) {
      %0 = iree_tensor_ext.dispatch.workload.ordinal %arg3, 0 : index
      %1 = iree_tensor_ext.dispatch.tensor.load %arg0, offsets = [0, 0], sizes = [16, 16], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<16x16xi8>> -> tensor<16x16xi8>
      %2 = iree_tensor_ext.dispatch.tensor.load %arg1, offsets = [0, 0], sizes = [16, %0], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<16x?xi8>>{%0} -> tensor<16x?xi8>
      %3 = iree_tensor_ext.dispatch.tensor.load %arg2, offsets = [0], sizes = [%0], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xi32>>{%0} -> tensor<?xi32>
      %cast = tensor.cast %2 : tensor<16x?xi8> to tensor<16x32xi8>
      %cast_0 = tensor.cast %3 : tensor<?xi32> to tensor<32xi32>
      %4 = tensor.empty() : tensor<16x32xi32>
      %broadcasted = linalg.broadcast ins(%cast_0 : tensor<32xi32>) outs(%4 : tensor<16x32xi32>) dimensions = [0] 
      %5 = linalg.matmul ins(%1, %cast : tensor<16x16xi8>, tensor<16x32xi8>) outs(%broadcasted : tensor<16x32xi32>) -> tensor<16x32xi32>
      iree_tensor_ext.dispatch.tensor.store %5, %arg4, offsets = [0, 0], sizes = [16, 32], strides = [1, 1] : tensor<16x32xi32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<16x32xi32>>
      return
    }
  }
}
