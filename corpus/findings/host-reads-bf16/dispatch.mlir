func.func @main(%x: tensor<2xbf16>, %y: bf16, %first: i1) -> bf16 {
  %c1 = arith.constant 1 : index
  %0 = tensor.extract %x[%c1] : tensor<2xbf16>
  %1 = arith.select %first, %0, %y : bf16
  return %1 : bf16
}
