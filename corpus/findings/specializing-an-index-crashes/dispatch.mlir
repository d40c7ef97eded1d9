func.func @main() -> tensor<1x2xi1> {
  %c15 = arith.constant 15 : index
  %0 = tensor.empty() : tensor<1x2xi1>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} outs(%0 : tensor<1x2xi1>) {
  ^bb0(%out: i1):
    %2 = linalg.index 0 : index
    %3 = linalg.index 1 : index
    %4 = arith.addi %2, %3 : index
    %5 = arith.cmpi slt, %4, %c15 : index
    linalg.yield %5 : i1
  } -> tensor<1x2xi1>
  return %1 : tensor<1x2xi1>
}
