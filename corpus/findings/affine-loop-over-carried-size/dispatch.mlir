func.func @main(%arg0: tensor<3x?xi32>, %arg1: tensor<i32>, %arg2: tensor<3x?xi32>, %arg3: tensor<i32>) -> tensor<i32> {
  %c0_i32 = arith.constant 0 : i32
  %0:2 = scf.while (%arg4 = %arg1, %arg5 = %arg2) : (tensor<i32>, tensor<3x?xi32>) -> (tensor<i32>, tensor<3x?xi32>) {
    %extracted = tensor.extract %arg4[] : tensor<i32>
    %1 = arith.cmpi sgt, %extracted, %c0_i32 : i32
    scf.condition(%1) %arg4, %arg5 : tensor<i32>, tensor<3x?xi32>
  } do {
  ^bb0(%arg4: tensor<i32>, %arg5: tensor<3x?xi32>):
    %1 = arith.subi %arg4, %arg3 : tensor<i32>
    %2 = arith.addi %arg5, %arg0 : tensor<3x?xi32>
    scf.yield %1, %2 : tensor<i32>, tensor<3x?xi32>
  }
  return %0#0 : tensor<i32>
}
