#loc2 = loc("a")
#loc3 = loc("b")
module {
  func.func @main(%arg0: !torch.vtensor<[1,1,2],ui8> loc("a"), %arg1: !torch.vtensor<[1,2,1],ui8> loc("b")) -> !torch.vtensor<[1,1,1],ui8> attributes {torch.onnx_meta.ir_version = 10 : si64, torch.onnx_meta.opset_version = 21 : si64, torch.onnx_meta.producer_name = "", torch.onnx_meta.producer_version = ""} {
    %0 = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<a_scale> : tensor<f32>} : () -> !torch.vtensor<[],f32>  loc(#loc4)
    %1 = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<a_zero_point> : tensor<ui8>} : () -> !torch.vtensor<[],ui8>  loc(#loc5)
    %2 = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<b_scale> : tensor<f32>} : () -> !torch.vtensor<[],f32>  loc(#loc6)
    %3 = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<b_zero_point> : tensor<ui8>} : () -> !torch.vtensor<[],ui8>  loc(#loc7)
    %4 = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<y_scale> : tensor<f32>} : () -> !torch.vtensor<[],f32>  loc(#loc8)
    %5 = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<y_zero_point> : tensor<ui8>} : () -> !torch.vtensor<[],ui8>  loc(#loc9)
    %none = torch.constant.none loc(#loc10)
    %6 = torch.operator "onnx.QLinearMatMul"(%arg0, %0, %1, %arg1, %2, %3, %4, %5) : (!torch.vtensor<[1,1,2],ui8>, !torch.vtensor<[],f32>, !torch.vtensor<[],ui8>, !torch.vtensor<[1,2,1],ui8>, !torch.vtensor<[],f32>, !torch.vtensor<[],ui8>, !torch.vtensor<[],f32>, !torch.vtensor<[],ui8>) -> !torch.vtensor<[1,1,1],ui8>  loc(#loc11)
    return %6 : !torch.vtensor<[1,1,1],ui8> loc(#loc)
  } loc(#loc1)
} loc(#loc)
#loc = loc(unknown)
#loc1 = loc("graph:main")
#loc4 = loc("a_scale")
#loc5 = loc("a_zero_point")
#loc6 = loc("b_scale")
#loc7 = loc("b_zero_point")
#loc8 = loc("y_scale")
#loc9 = loc("y_zero_point")
#loc10 = loc("onnx_importer.none")
#loc11 = loc("QLinearMatMul_0")

{-#
  dialect_resources: {
    builtin: {
      a_scale: "0x080000000000803F",
      a_zero_point: "0x0800000001",
      b_scale: "0x080000000000803F",
      b_zero_point: "0x0800000002",
      y_scale: "0x080000000000803F",
      y_zero_point: "0x0800000000"
    }
  }
#-}
