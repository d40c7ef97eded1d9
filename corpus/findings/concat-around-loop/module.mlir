func.func @main(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<12xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %sum = arith.addi %a, %b : tensor<4xi32>
  %0:2 = scf.for %i = %c0 to %c4 step %c1 iter_args(%x = %sum, %y = %b) -> (tensor<4xi32>, tensor<4xi32>) {
    scf.yield %y, %x : tensor<4xi32>, tensor<4xi32>
  }
  %1 = tensor.concat dim(0) %sum, %0#1, %sum : (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<12xi32>
  return %1 : tensor<12xi32>
}
