func.func @main(%arg0: tensor<8xf32>, %arg1: tensor<1x1xi32>, %arg2: tensor<1xf32>) -> tensor<5xf32> {
  %extracted_slice = tensor.extract_slice %arg0[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  %0 = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false) ins(%arg2, %arg1 : tensor<1xf32>, tensor<1x1xi32>) outs(%extracted_slice : tensor<5xf32>) {
  ^bb0(%arg3: f32, %arg4: f32):
    iree_linalg_ext.yield %arg3 : f32
  } -> tensor<5xf32>
  return %0 : tensor<5xf32>
}
