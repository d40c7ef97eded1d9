flow.executable private @executable {
  flow.executable.export public @main workgroups(%arg0: index) -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0)
    flow.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @main(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<16x16xi8>>, %arg1: !iree_tensor_ext.dispatch.tensor<readonly:tensor<16x?xi8>>, %arg2: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xi32>>, %arg3: index, %arg4: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<16x32xi32>>) {
      %0 = iree_tensor_ext.dispatch.workload.ordinal %arg3, 0 : index
      %1 = flow.dispatch.tie_shape %arg1 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<16x?xi8>>{%0}
      %2 = flow.dispatch.tie_shape %arg2 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xi32>>{%0}
      %3 = iree_tensor_ext.dispatch.tensor.load %arg0, offsets = [0, 0], sizes = [16, 16], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<16x16xi8>> -> tensor<16x16xi8>
      %4 = iree_tensor_ext.dispatch.tensor.load %1, offsets = [0, 0], sizes = [16, %0], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<16x?xi8>>{%0} -> tensor<16x?xi8>
      %5 = iree_tensor_ext.dispatch.tensor.load %2, offsets = [0], sizes = [%0], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xi32>>{%0} -> tensor<?xi32>
      %cast = tensor.cast %4 : tensor<16x?xi8> to tensor<16x32xi8>
      %cast_0 = tensor.cast %5 : tensor<?xi32> to tensor<32xi32>
      %6 = tensor.empty() : tensor<16x32xi32>
      %broadcasted = linalg.broadcast ins(%cast_0 : tensor<32xi32>) outs(%6 : tensor<16x32xi32>) dimensions = [0] 
      %7 = linalg.matmul ins(%3, %cast : tensor<16x16xi8>, tensor<16x32xi8>) outs(%broadcasted : tensor<16x32xi32>) -> tensor<16x32xi32>
      iree_tensor_ext.dispatch.tensor.store %7, %arg4, offsets = [0, 0], sizes = [16, 32], strides = [1, 1] : tensor<16x32xi32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<16x32xi32>>
      return
    }
  }
}
func.func @run(%arg0: tensor<16x16xi8>, %arg1: tensor<16x?xi8>, %arg2: tensor<?xi32>) -> (tensor<16x32xi32>) {
  %v0 = arith.constant 1 : index
  %v1 = tensor.dim %arg1, %v0 : tensor<16x?xi8>
  %v2 = arith.constant 0 : index
  %v3 = tensor.dim %arg2, %v2 : tensor<?xi32>
  %v4 = flow.dispatch @executable::@main[%v1](%arg0, %arg1, %arg2, %v1) : (tensor<16x16xi8>, tensor<16x?xi8>{%v1}, tensor<?xi32>{%v1}, index) -> (tensor<16x32xi32>)
  return %v4 : tensor<16x32xi32>
}
