func.func private @main(%arg0: tensor<2x?xi4>, %arg1: tensor<2xi32>) -> tensor<2xi32> {
  %reduced = linalg.reduce ins(%arg0 : tensor<2x?xi4>) outs(%arg1 : tensor<2xi32>) dimensions = [1] 
    (%in: i4, %init: i32) {
      %0 = arith.extui %in : i4 to i32
      %1 = arith.addi %0, %init : i32
      linalg.yield %1 : i32
    }
  return %reduced : tensor<2xi32>
}
func.func @run(%arg0: tensor<8xi8>, %arg1: tensor<i64>, %arg2: tensor<2xi32>) -> (tensor<2xi32>) {
  %v0 = flow.tensor.load %arg1 : tensor<i64>
  %v1 = arith.index_cast %v0 : i64 to index
  %v2 = util.optimization_barrier %v1 : index
  %v3 = flow.tensor.bitcast %arg0 : tensor<8xi8> -> tensor<2x?xi4>{%v2}
  %v4 = func.call @main(%v3, %arg2) : (tensor<2x?xi4>, tensor<2xi32>) -> (tensor<2xi32>)
  return %v4 : tensor<2xi32>
}
