flow.executable private @executable {
  flow.executable.export public @main workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    flow.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @main(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<5x8xf32>>, %arg1: !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x2x2xf32>>, %arg2: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<5x2xf32>>) {
      %0 = iree_tensor_ext.dispatch.tensor.load %arg0, offsets = [0, 0], sizes = [5, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<5x8xf32>> -> tensor<5x8xf32>
      %1 = iree_tensor_ext.dispatch.tensor.load %arg1, offsets = [0, 0, 0], sizes = [2, 2, 2], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x2x2xf32>> -> tensor<2x2x2xf32>
      %extracted_slice = tensor.extract_slice %0[0, 0] [5, 2] [1, 1] : tensor<5x8xf32> to tensor<5x2xf32>
      %extracted_slice_0 = tensor.extract_slice %1[0, 0, 0] [1, 2, 2] [1, 1, 1] : tensor<2x2x2xf32> to tensor<2x2xf32>
      %cst = arith.constant 0.000000e+00 : f32
      %2 = tensor.empty() : tensor<5x2xf32>
      %3 = linalg.fill ins(%cst : f32) outs(%2 : tensor<5x2xf32>) -> tensor<5x2xf32>
      %4 = linalg.matmul ins(%extracted_slice, %extracted_slice_0 : tensor<5x2xf32>, tensor<2x2xf32>) outs(%3 : tensor<5x2xf32>) -> tensor<5x2xf32>
      iree_tensor_ext.dispatch.tensor.store %4, %arg2, offsets = [0, 0], sizes = [5, 2], strides = [1, 1] : tensor<5x2xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<5x2xf32>>
      return
    }
  }
}
func.func @run(%arg0: tensor<5x8xf32>, %arg1: tensor<2x2x2xf32>) -> (tensor<5x2xf32>) {
  %v0 = flow.dispatch @executable::@main(%arg0, %arg1) : (tensor<5x8xf32>, tensor<2x2x2xf32>) -> (tensor<5x2xf32>)
  return %v0 : tensor<5x2xf32>
}
