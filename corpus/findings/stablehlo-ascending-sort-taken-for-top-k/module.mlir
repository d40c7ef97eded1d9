func.func @main(%x: tensor<4xf32>) -> (tensor<2xf32>, tensor<2xi32>) {
  %n = stablehlo.iota dim = 0 : tensor<4xi32>
  %v, %i = "stablehlo.sort"(%x, %n) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>, %c: tensor<i32>, %d: tensor<i32>):
    %p = stablehlo.compare GT, %b, %a : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %p : tensor<i1>
  }) {dimension = 0 : i64, is_stable = true} : (tensor<4xf32>, tensor<4xi32>) -> (tensor<4xf32>, tensor<4xi32>)
  %y = stablehlo.slice %v [0:2] : (tensor<4xf32>) -> tensor<2xf32>
  %at = stablehlo.slice %i [0:2] : (tensor<4xi32>) -> tensor<2xi32>
  return %y, %at : tensor<2xf32>, tensor<2xi32>
}
