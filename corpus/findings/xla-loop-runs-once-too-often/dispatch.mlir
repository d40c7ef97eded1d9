func.func @main(%x: tensor<i32>) -> tensor<i32> {
  %two = stablehlo.constant dense<2> : tensor<i32>
  %three = stablehlo.constant dense<3> : tensor<i32>
  %four = stablehlo.constant dense<4> : tensor<i32>
  %r:2 = stablehlo.while(%i = %four, %y = %x) : tensor<i32>, tensor<i32>
  cond {
    %goes_on = stablehlo.compare LT, %i, %three : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %goes_on : tensor<i1>
  } do {
    %next = stablehlo.add %i, %two : tensor<i32>
    %twice = stablehlo.add %y, %y : tensor<i32>
    stablehlo.return %next, %twice : tensor<i32>, tensor<i32>
  }
  return %r#1 : tensor<i32>
}
