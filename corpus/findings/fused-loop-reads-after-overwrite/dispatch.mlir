func.func @main(%x: memref<1xi32>) -> memref<1xi32> {
  %zero = arith.constant 0 : i32
  %copies = memref.alloc() : memref<2xi32>
  %sum = memref.alloc() : memref<1xi32>
  affine.for %i = 0 to 1 {
    %0 = affine.load %x[%i] : memref<1xi32>
    affine.store %0, %sum[%i] : memref<1xi32>
  }
  affine.for %i = 0 to 1 {
    affine.for %j = 0 to 2 {
      %0 = affine.load %sum[%i] : memref<1xi32>
      affine.store %0, %copies[%j] : memref<2xi32>
    }
  }
  affine.for %i = 0 to 1 {
    affine.store %zero, %sum[%i] : memref<1xi32>
  }
  affine.for %i = 0 to 1 {
    affine.for %j = 0 to 2 {
      %0 = affine.load %copies[%j] : memref<2xi32>
      %1 = affine.load %sum[%i] : memref<1xi32>
      %2 = arith.addi %0, %1 : i32
      affine.store %2, %sum[%i] : memref<1xi32>
    }
  }
  return %sum : memref<1xi32>
}
