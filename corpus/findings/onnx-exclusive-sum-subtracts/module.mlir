#loc2 = loc("x")
module {
  func.func @main(%arg0: !torch.vtensor<[3],f32> loc("x")) -> !torch.vtensor<[3],f32> attributes {torch.onnx_meta.ir_version = 10 : si64, torch.onnx_meta.opset_version = 21 : si64, torch.onnx_meta.producer_name = "", torch.onnx_meta.producer_version = ""} {
    %0 = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<axis> : tensor<si64>} : () -> !torch.vtensor<[],si64>  loc(#loc3)
    %none = torch.constant.none loc(#loc4)
    %1 = torch.operator "onnx.CumSum"(%arg0, %0) {torch.onnx.exclusive = 1 : si64} : (!torch.vtensor<[3],f32>, !torch.vtensor<[],si64>) -> !torch.vtensor<[3],f32>  loc(#loc5)
    return %1 : !torch.vtensor<[3],f32> loc(#loc)
  } loc(#loc1)
} loc(#loc)
#loc = loc(unknown)
#loc1 = loc("graph:main")
#loc3 = loc("axis")
#loc4 = loc("onnx_importer.none")
#loc5 = loc("CumSum_0")

{-#
  dialect_resources: {
    builtin: {
      axis: "0x080000000000000000000000"
    }
  }
#-}
