func.func @main(%x: memref<8xi32>) {
  %one = arith.constant 1 : i32
  affine.for %i = 0 to 8 step 2 {
    affine.store %one, %x[%i] : memref<8xi32>
  }
  return
}
