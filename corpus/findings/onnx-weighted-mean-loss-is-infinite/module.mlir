#loc2 = loc("scores")
module {
  func.func @main(%arg0: !torch.vtensor<[3,5],f32> loc("scores")) -> !torch.vtensor<[],f32> attributes {torch.onnx_meta.ir_version = 10 : si64, torch.onnx_meta.opset_version = 21 : si64, torch.onnx_meta.producer_name = "", torch.onnx_meta.producer_version = ""} {
    %0 = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<labels> : tensor<3xsi64>} : () -> !torch.vtensor<[3],si64>  loc(#loc3)
    %1 = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<weights> : tensor<5xf32>} : () -> !torch.vtensor<[5],f32>  loc(#loc4)
    %none = torch.constant.none loc(#loc5)
    %2 = torch.operator "onnx.SoftmaxCrossEntropyLoss"(%arg0, %0, %1) : (!torch.vtensor<[3,5],f32>, !torch.vtensor<[3],si64>, !torch.vtensor<[5],f32>) -> !torch.vtensor<[],f32>  loc(#loc6)
    return %2 : !torch.vtensor<[],f32> loc(#loc)
  } loc(#loc1)
} loc(#loc)
#loc = loc(unknown)
#loc1 = loc("graph:main")
#loc3 = loc("labels")
#loc4 = loc("weights")
#loc5 = loc("onnx_importer.none")
#loc6 = loc("SoftmaxCrossEntropyLoss_0")

{-#
  dialect_resources: {
    builtin: {
      labels: "0x08000000000000000000000001000000000000000400000000000000",
      weights: "0x080000000000003F0000803E0000403F0000003F0000003F"
    }
  }
#-}
