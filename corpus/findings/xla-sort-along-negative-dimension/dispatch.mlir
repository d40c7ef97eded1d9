func.func @main(%x: tensor<2x2x2x2x2x2x2xi32>) -> (tensor<2x2x2x2x2x2x2xi32>, tensor<2x2x2x2x2x2x2xi32>, tensor<2x2x2x2x2x2x2xi32>, tensor<2x2x2x2x2x2x2xi32>, tensor<2x2x2x2x2x2x2xi32>, tensor<2x2x2x2x2x2x2xi32>) {
  %s0 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }) {dimension = -3 : i64} : (tensor<2x2x2x2x2x2x2xi32>) -> tensor<2x2x2x2x2x2x2xi32>
  %s1 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.compare GT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }) {dimension = -3 : i64} : (tensor<2x2x2x2x2x2x2xi32>) -> tensor<2x2x2x2x2x2x2xi32>
  %s2 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }) {dimension = -4 : i64} : (tensor<2x2x2x2x2x2x2xi32>) -> tensor<2x2x2x2x2x2x2xi32>
  %s3 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.compare GT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }) {dimension = -4 : i64} : (tensor<2x2x2x2x2x2x2xi32>) -> tensor<2x2x2x2x2x2x2xi32>
  %s4 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }) {dimension = -5 : i64} : (tensor<2x2x2x2x2x2x2xi32>) -> tensor<2x2x2x2x2x2x2xi32>
  %s5 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.compare GT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }) {dimension = -5 : i64} : (tensor<2x2x2x2x2x2x2xi32>) -> tensor<2x2x2x2x2x2x2xi32>
  return %s0, %s1, %s2, %s3, %s4, %s5 : tensor<2x2x2x2x2x2x2xi32>, tensor<2x2x2x2x2x2x2xi32>, tensor<2x2x2x2x2x2x2xi32>, tensor<2x2x2x2x2x2x2xi32>, tensor<2x2x2x2x2x2x2xi32>, tensor<2x2x2x2x2x2x2xi32>
}
