func.func @main(%a: tensor<2x32x5xf32>) -> tensor<2xf32> {
  %slice = tensor.extract_slice %a[0, 0, 0] [2, 32, 3] [1, 1, 1] : tensor<2x32x5xf32> to tensor<2x32x3xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<2xf32>
  %start = linalg.fill ins(%zero : f32) outs(%empty : tensor<2xf32>) -> tensor<2xf32>
  %0 = linalg.reduce { arith.addf } ins(%slice : tensor<2x32x3xf32>) outs(%start : tensor<2xf32>) dimensions = [1, 2]
  return %0 : tensor<2xf32>
}
