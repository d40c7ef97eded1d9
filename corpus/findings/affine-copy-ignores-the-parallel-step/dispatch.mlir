func.func @main(%x: memref<4xi32>, %y: memref<4xi32>) {
  affine.for %once = 0 to 1 {
    affine.parallel (%i) = (0) to (4) step (2) {
      %0 = affine.load %x[%i + 1] : memref<4xi32>
      affine.store %0, %y[%i] : memref<4xi32>
    }
  }
  return
}
