func.func @main(%a: tensor<5xi8>) -> tensor<5xi8> {
  %0 = arith.addi %a, %a : tensor<5xi8>
  return %0 : tensor<5xi8>
}
