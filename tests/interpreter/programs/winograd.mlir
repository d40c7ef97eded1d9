// A kernel with a 1 in its middle moves the image up and to the left by one.
func.func @winograd_shifts_an_image() {
  %image = arith.constant dense<[[[[1.0], [2.0], [3.0]], [[4.0], [5.0], [6.0]], [[7.0], [8.0], [9.0]]]]> : tensor<1x3x3x1xf32>
  %kernel = arith.constant dense<[[[[0.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 0.0]]]]> : tensor<1x1x3x3xf32>
  %tiles = tensor.empty() : tensor<8x8x1x1x1x1xf32>
  %weights = tensor.empty() : tensor<8x8x1x1xf32>
  %out = tensor.empty() : tensor<1x6x6x1xf32>
  %d = iree_linalg_ext.winograd.input_transform output_tile_size(6) kernel_size(3) image_dimensions([1, 2])
      ins(%image : tensor<1x3x3x1xf32>) outs(%tiles : tensor<8x8x1x1x1x1xf32>) -> tensor<8x8x1x1x1x1xf32>
  %g = iree_linalg_ext.winograd.filter_transform output_tile_size(6) kernel_size(3) kernel_dimensions([2, 3])
      ins(%kernel : tensor<1x1x3x3xf32>) outs(%weights : tensor<8x8x1x1xf32>) -> tensor<8x8x1x1xf32>
  %wide = flow.tensor.reshape %g : tensor<8x8x1x1xf32> -> tensor<8x8x1x1x1x1xf32>
  %product = arith.mulf %d, %wide : tensor<8x8x1x1x1x1xf32>
  %y = iree_linalg_ext.winograd.output_transform output_tile_size(6) kernel_size(3) image_dimensions([1, 2])
      ins(%product : tensor<8x8x1x1x1x1xf32>) outs(%out : tensor<1x6x6x1xf32>) -> tensor<1x6x6x1xf32>
  %corner = tensor.extract_slice %y[0, 0, 0, 0] [1, 2, 3, 1] [1, 1, 1, 1] : tensor<1x6x6x1xf32> to tensor<2x3xf32>
  check.expect_almost_eq_const(%corner, dense<[[5.0, 6.0, 0.0], [8.0, 9.0, 0.0]]> : tensor<2x3xf32>) : tensor<2x3xf32>
  return
}
