#loc2 = loc("data")
module {
  func.func @main(%arg0: !torch.vtensor<[5],f32> loc("data")) -> !torch.vtensor<[4],f32> attributes {torch.onnx_meta.ir_version = 10 : si64, torch.onnx_meta.opset_version = 21 : si64, torch.onnx_meta.producer_name = "", torch.onnx_meta.producer_version = ""} {
    %0 = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<starts> : tensor<1xsi64>} : () -> !torch.vtensor<[1],si64>  loc(#loc3)
    %1 = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<ends> : tensor<1xsi64>} : () -> !torch.vtensor<[1],si64>  loc(#loc4)
    %2 = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<axes> : tensor<1xsi64>} : () -> !torch.vtensor<[1],si64>  loc(#loc5)
    %3 = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<steps> : tensor<1xsi64>} : () -> !torch.vtensor<[1],si64>  loc(#loc6)
    %none = torch.constant.none loc(#loc7)
    %4 = torch.operator "onnx.Slice"(%arg0, %0, %1, %2, %3) : (!torch.vtensor<[5],f32>, !torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[4],f32>  loc(#loc8)
    return %4 : !torch.vtensor<[4],f32> loc(#loc)
  } loc(#loc1)
} loc(#loc)
#loc = loc(unknown)
#loc1 = loc("graph:main")
#loc3 = loc("starts")
#loc4 = loc("ends")
#loc5 = loc("axes")
#loc6 = loc("steps")
#loc7 = loc("onnx_importer.none")
#loc8 = loc("Slice_0")

{-#
  dialect_resources: {
    builtin: {
      starts: "0x080000000A00000000000000",
      ends: "0x080000000000000000000000",
      axes: "0x080000000000000000000000",
      steps: "0x08000000FFFFFFFFFFFFFFFF"
    }
  }
#-}
