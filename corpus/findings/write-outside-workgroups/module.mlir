func.func @main(%in0: tensor<19xf32>, %in2: tensor<7x1xi32>, %in3: tensor<7xf32>) -> (tensor<17xf32>) {
  %t1 = tensor.extract_slice %in0[0] [17] [1] : tensor<19xf32> to tensor<17xf32>
  %t6 = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true) ins(%in3, %in2 : tensor<7xf32>, tensor<7x1xi32>) outs(%t1 : tensor<17xf32>) {
  ^bb0(%x4: f32, %x5: f32):
    iree_linalg_ext.yield %x4 : f32
  } -> tensor<17xf32>
  return %t6 : tensor<17xf32>
}
