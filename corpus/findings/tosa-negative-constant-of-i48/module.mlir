func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
  %wide = tosa.const values(dense<[-3145728, 5242880]> : tensor<2xi48>) : () -> tensor<2xi48>
  %one = tosa.const values(dense<1> : tensor<1xi16>) : () -> tensor<1xi16>
  %twenty = tosa.const values(dense<20> : tensor<1xi8>) : () -> tensor<1xi8>
  %in_zero = tosa.const values(dense<0> : tensor<1xi48>) : () -> tensor<1xi48>
  %out_zero = tosa.const values(dense<0> : tensor<1xi32>) : () -> tensor<1xi32>
  %scaled = tosa.rescale %wide, %one, %twenty, %in_zero, %out_zero
      scale32(false) rounding_mode<SINGLE_ROUND> per_channel(false) input_unsigned(false) output_unsigned(false)
      : (tensor<2xi48>, tensor<1xi16>, tensor<1xi8>, tensor<1xi48>, tensor<1xi32>) -> tensor<2xi32>
  %sum = tosa.add %x, %scaled : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return %sum : tensor<2xi32>
}
