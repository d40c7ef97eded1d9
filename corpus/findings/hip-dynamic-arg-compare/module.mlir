func.func @main(%arg0: tensor<1x?xi32>, %arg1: tensor<1xi32>, %arg2: tensor<1xi32>) -> tensor<1xi32> {
  %0:2 = iree_linalg_ext.arg_compare dimension(1) ins(%arg0 : tensor<1x?xi32>) outs(%arg2, %arg1 : tensor<1xi32>, tensor<1xi32>) {
  ^bb0(%arg3: i32, %arg4: i32):
    %1 = arith.cmpi sgt, %arg3, %arg4 : i32
    iree_linalg_ext.yield %1 : i1
  } -> tensor<1xi32>, tensor<1xi32>
  return %0#0 : tensor<1xi32>
}
