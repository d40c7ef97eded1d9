flow.executable private @executable {
  flow.executable.export public @main workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    flow.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @main(%in0_binding: !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x2x32x32xf32>>, %t10_binding: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x2x11x16xf32>>) {
      %in0 = iree_tensor_ext.dispatch.tensor.load %in0_binding, offsets = [0, 0, 0, 0], sizes = [2, 2, 32, 32], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x2x32x32xf32>> -> tensor<2x2x32x32xf32>
      %t1 = arith.constant dense<[[[2.0, 1.0, 2.0], [6.0, 8.0, 1.0], [-6.0, 9.0, 2.0]], [[-2.0, -6.0, -3.0], [5.0, -8.0, 9.0], [-1.0, -3.0, 9.0]]]> : tensor<2x3x3xf32>
      %c2 = arith.constant 0.0 : f32
      %t3 = tensor.empty() : tensor<2x2x11x16xf32>
      %t4 = linalg.fill ins(%c2 : f32) outs(%t3 : tensor<2x2x11x16xf32>) -> tensor<2x2x11x16xf32>
      %t9 = tensor.pad %in0 low[0, 0, 1, 1] high[0, 0, 1, 1] {
      ^bb0(%i5: index, %i6: index, %i7: index, %i8: index):
        tensor.yield %c2 : f32
      } : tensor<2x2x32x32xf32> to tensor<2x2x34x34xf32>
      %t10 = linalg.depthwise_conv_2d_nchw_chw {dilations = dense<[1, 1]> : tensor<2xi64>, strides = dense<[3, 2]> : tensor<2xi64>} ins(%t9, %t1 : tensor<2x2x34x34xf32>, tensor<2x3x3xf32>) outs(%t4 : tensor<2x2x11x16xf32>) -> tensor<2x2x11x16xf32>
      iree_tensor_ext.dispatch.tensor.store %t10, %t10_binding, offsets = [0, 0, 0, 0], sizes = [2, 2, 11, 16], strides = [1, 1, 1, 1] : tensor<2x2x11x16xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x2x11x16xf32>>
      return
    }
  }
}
