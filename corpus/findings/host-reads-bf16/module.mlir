func.func private @main(%arg0: tensor<2xbf16>, %arg1: bf16, %arg2: i1) -> bf16 {
  %c1 = arith.constant 1 : index
  %extracted = tensor.extract %arg0[%c1] : tensor<2xbf16>
  %0 = arith.select %arg2, %extracted, %arg1 : bf16
  return %0 : bf16
}
func.func @run(%arg0: tensor<2xbf16> {iree.abi.encoding = tensor<2xi16>}, %arg1: tensor<i16>, %arg2: tensor<i1>) -> (tensor<i16>) {
  %v0 = flow.tensor.load %arg1 : tensor<i16>
  %v1 = util.optimization_barrier %v0 : i16
  %v2 = arith.bitcast %v1 : i16 to bf16
  %v3 = flow.tensor.load %arg2 : tensor<i1>
  %v4 = func.call @main(%arg0, %v2, %v3) : (tensor<2xbf16>, bf16, i1) -> (bf16)
  %v5 = arith.bitcast %v4 : bf16 to i16
  %v6 = flow.tensor.splat %v5 : tensor<i16>
  return %v6 : tensor<i16>
}
