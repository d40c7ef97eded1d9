flow.executable private @executable {
  flow.executable.export public @main workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    flow.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @main(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x3xf32>>, %arg1: !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x1xf32>>, %arg2: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x2xf32>>) {
      %0 = iree_tensor_ext.dispatch.tensor.load %arg0, offsets = [0, 0], sizes = [2, 3], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x3xf32>> -> tensor<2x3xf32>
      %extracted_slice = tensor.extract_slice %0[0, 0] [2, 2] [1, 1] : tensor<2x3xf32> to tensor<2x2xf32>
      %1 = tensor.empty() : tensor<2x2xf32>
      %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%extracted_slice : tensor<2x2xf32>) outs(%1 : tensor<2x2xf32>) {
      ^bb0(%in: f32, %out: f32):
        linalg.yield %in : f32
      } -> tensor<2x2xf32>
      iree_tensor_ext.dispatch.tensor.store %2, %arg2, offsets = [0, 0], sizes = [2, 2], strides = [1, 1] : tensor<2x2xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x2xf32>>
      return
    }
  }
}
