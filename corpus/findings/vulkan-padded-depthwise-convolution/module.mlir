flow.executable private @executable {
  flow.executable.export public @main workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    flow.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @main(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x2x32x32xf32>>, %arg1: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x2x11x16xf32>>) {
      %0 = iree_tensor_ext.dispatch.tensor.load %arg0, offsets = [0, 0, 0, 0], sizes = [2, 2, 32, 32], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x2x32x32xf32>> -> tensor<2x2x32x32xf32>
      %cst = arith.constant dense<[[[2.000000e+00, 1.000000e+00, 2.000000e+00], [6.000000e+00, 8.000000e+00, 1.000000e+00], [-6.000000e+00, 9.000000e+00, 2.000000e+00]], [[-2.000000e+00, -6.000000e+00, -3.000000e+00], [5.000000e+00, -8.000000e+00, 9.000000e+00], [-1.000000e+00, -3.000000e+00, 9.000000e+00]]]> : tensor<2x3x3xf32>
      %cst_0 = arith.constant 0.000000e+00 : f32
      %1 = tensor.empty() : tensor<2x2x11x16xf32>
      %2 = linalg.fill ins(%cst_0 : f32) outs(%1 : tensor<2x2x11x16xf32>) -> tensor<2x2x11x16xf32>
      %padded = tensor.pad %0 low[0, 0, 1, 1] high[0, 0, 1, 1] {
      ^bb0(%arg2: index, %arg3: index, %arg4: index, %arg5: index):
        tensor.yield %cst_0 : f32
      } : tensor<2x2x32x32xf32> to tensor<2x2x34x34xf32>
      %3 = linalg.depthwise_conv_2d_nchw_chw {dilations = dense<1> : tensor<2xi64>, strides = dense<[3, 2]> : tensor<2xi64>} ins(%padded, %cst : tensor<2x2x34x34xf32>, tensor<2x3x3xf32>) outs(%2 : tensor<2x2x11x16xf32>) -> tensor<2x2x11x16xf32>
      iree_tensor_ext.dispatch.tensor.store %3, %arg1, offsets = [0, 0, 0, 0], sizes = [2, 2, 11, 16], strides = [1, 1, 1, 1] : tensor<2x2x11x16xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x2x11x16xf32>>
      return
    }
  }
}
func.func @run(%arg0: tensor<2x2x32x32xf32>) -> (tensor<2x2x11x16xf32>) {
  %v0 = flow.dispatch @executable::@main(%arg0) : (tensor<2x2x32x32xf32>) -> (tensor<2x2x11x16xf32>)
  return %v0 : tensor<2x2x11x16xf32>
}
