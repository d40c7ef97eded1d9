flow.executable private @executable {
  flow.executable.export public @main workgroups(%arg0: index, %arg1: index, %arg2: index, %arg3: index, %arg4: index) -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0, %arg1, %arg2, %arg3, %arg4)
    flow.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @main(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x1x1x?xf32>>, %arg1: !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x1x?x1xf32>>, %arg2: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x?x?x1xf32>>) {
      %c1 = arith.constant 1 : index
      %0 = iree_tensor_ext.dispatch.tensor.load %arg0, offsets = [0, 0, 0, 0], sizes = [1, 1, 1, %c1], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x1x1x?xf32>>{%c1} -> tensor<1x1x1x?xf32>
      %1 = iree_tensor_ext.dispatch.tensor.load %arg1, offsets = [0, 0, 0, 0], sizes = [1, 1, %c1, 1], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x1x?x1xf32>>{%c1} -> tensor<1x1x?x1xf32>
      %cst = arith.constant 0.000000e+00 : f32
      %2 = tensor.empty() : tensor<1x1x1x1xf32>
      %3 = linalg.fill ins(%cst : f32) outs(%2 : tensor<1x1x1x1xf32>) -> tensor<1x1x1x1xf32>
      %4 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%0, %1 : tensor<1x1x1x?xf32>, tensor<1x1x?x1xf32>) outs(%3 : tensor<1x1x1x1xf32>) -> tensor<1x1x1x1xf32>
      iree_tensor_ext.dispatch.tensor.store %4, %arg2, offsets = [0, 0, 0, 0], sizes = [1, 1, 1, 1], strides = [1, 1, 1, 1] : tensor<1x1x1x1xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x?x?x1xf32>>{%c1, %c1, %c1}
      return
    }
  }
}
