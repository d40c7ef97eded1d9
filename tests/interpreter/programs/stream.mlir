// The ops of the stream host that a compilation seldom keeps.

!r = !stream.resource<*>
!host = !stream.resource<staging>

func.func @parts_of_a_tensor() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i16
  %seven = arith.constant 7 : i16
  %size = stream.tensor.sizeof tensor<2x3xi16> : index
  %zeros = stream.tensor.splat %zero : i16 -> tensor<2x3xi16> in !r{%size}
  %column = stream.tensor.fill %seven, %zeros[%c0, %c1 for %c2, %c1] : i16 -> tensor<2x3xi16> in %zeros as !r{%size}
  %staged = stream.async.transfer %column : !r{%size} -> !host{%size}
  %corner = stream.tensor.store %seven, %staged[%c1, %c2] : i16 -> tensor<2x3xi16> in %staged as !host{%size}
  %byte = arith.constant 1 : i8
  %high = stream.async.store %byte, %corner[%c1] : i8 -> %corner as !host{%size}
  %back = stream.async.transfer %high : !host{%size} -> !r{%size}
  %a = stream.tensor.export %back : tensor<2x3xi16> in !r{%size} -> tensor<2x3xi16>
  check.expect_eq_const(%a, dense<[[256, 7, 0], [0, 7, 7]]> : tensor<2x3xi16>) : tensor<2x3xi16>
  %b = stream.tensor.export %zeros : tensor<2x3xi16> in !r{%size} -> tensor<2x3xi16>
  check.expect_eq_const(%b, dense<0> : tensor<2x3xi16>) : tensor<2x3xi16>
  return
}
