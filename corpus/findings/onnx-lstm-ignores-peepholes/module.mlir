#loc2 = loc("x")
#loc3 = loc("initial_c")
module {
  func.func @main(%arg0: !torch.vtensor<[1,1,1],f32> loc("x"), %arg1: !torch.vtensor<[1,1,1],f32> loc("initial_c")) -> !torch.vtensor<[1,1,1,1],f32> attributes {torch.onnx_meta.ir_version = 10 : si64, torch.onnx_meta.opset_version = 21 : si64, torch.onnx_meta.producer_name = "", torch.onnx_meta.producer_version = ""} {
    %0 = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<w> : tensor<1x4x1xf32>} : () -> !torch.vtensor<[1,4,1],f32>  loc(#loc4)
    %1 = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<r> : tensor<1x4x1xf32>} : () -> !torch.vtensor<[1,4,1],f32>  loc(#loc5)
    %2 = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<p> : tensor<1x3xf32>} : () -> !torch.vtensor<[1,3],f32>  loc(#loc6)
    %none = torch.constant.none loc(#loc7)
    %3 = torch.operator "onnx.LSTM"(%arg0, %0, %1, %none, %none, %none, %arg1, %2) {torch.onnx.hidden_size = 1 : si64} : (!torch.vtensor<[1,1,1],f32>, !torch.vtensor<[1,4,1],f32>, !torch.vtensor<[1,4,1],f32>, !torch.none, !torch.none, !torch.none, !torch.vtensor<[1,1,1],f32>, !torch.vtensor<[1,3],f32>) -> !torch.vtensor<[1,1,1,1],f32>  loc(#loc8)
    return %3 : !torch.vtensor<[1,1,1,1],f32> loc(#loc)
  } loc(#loc1)
} loc(#loc)
#loc = loc(unknown)
#loc1 = loc("graph:main")
#loc4 = loc("w")
#loc5 = loc("r")
#loc6 = loc("p")
#loc7 = loc("onnx_importer.none")
#loc8 = loc("LSTM_0")

{-#
  dialect_resources: {
    builtin: {
      w: "0x080000000000003F0000003F0000003F0000003F",
      r: "0x080000000000003F0000003F0000003F0000003F",
      p: "0x080000000000803F0000803F0000803F"
    }
  }
#-}
