func.func @main(%a_in: !iree_tensor_ext.dispatch.tensor<readonly:tensor<5x8xf32>>, %b_in: !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x2x2xf32>>, %out: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<5x2xf32>>) {
  %a = iree_tensor_ext.dispatch.tensor.load %a_in, offsets = [0, 0], sizes = [5, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<5x8xf32>> -> tensor<5x8xf32>
  %b = iree_tensor_ext.dispatch.tensor.load %b_in, offsets = [0, 0, 0], sizes = [2, 2, 2], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x2x2xf32>> -> tensor<2x2x2xf32>
  %left = tensor.extract_slice %a[0, 0] [5, 2] [1, 1] : tensor<5x8xf32> to tensor<5x2xf32>
  %right = tensor.extract_slice %b[0, 0, 0] [1, 2, 2] [1, 1, 1] : tensor<2x2x2xf32> to tensor<2x2xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<5x2xf32>
  %start = linalg.fill ins(%zero : f32) outs(%empty : tensor<5x2xf32>) -> tensor<5x2xf32>
  %0 = linalg.matmul ins(%left, %right : tensor<5x2xf32>, tensor<2x2xf32>) outs(%start : tensor<5x2xf32>) -> tensor<5x2xf32>
  iree_tensor_ext.dispatch.tensor.store %0, %out, offsets = [0, 0], sizes = [5, 2], strides = [1, 1] : tensor<5x2xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<5x2xf32>>
  return
}
