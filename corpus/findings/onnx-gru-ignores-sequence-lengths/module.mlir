#loc2 = loc("x")
#loc3 = loc("sequence_lens")
module {
  func.func @main(%arg0: !torch.vtensor<[2,1,1],f32> loc("x"), %arg1: !torch.vtensor<[1],si32> loc("sequence_lens")) -> (!torch.vtensor<[2,1,1,1],f32>, !torch.vtensor<[1,1,1],f32>) attributes {torch.onnx_meta.ir_version = 10 : si64, torch.onnx_meta.opset_version = 21 : si64, torch.onnx_meta.producer_name = "", torch.onnx_meta.producer_version = ""} {
    %0 = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<w> : tensor<1x3x1xf32>} : () -> !torch.vtensor<[1,3,1],f32>  loc(#loc4)
    %1 = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<r> : tensor<1x3x1xf32>} : () -> !torch.vtensor<[1,3,1],f32>  loc(#loc5)
    %none = torch.constant.none loc(#loc6)
    %2:2 = torch.operator "onnx.GRU"(%arg0, %0, %1, %none, %arg1) {torch.onnx.hidden_size = 1 : si64} : (!torch.vtensor<[2,1,1],f32>, !torch.vtensor<[1,3,1],f32>, !torch.vtensor<[1,3,1],f32>, !torch.none, !torch.vtensor<[1],si32>) -> (!torch.vtensor<[2,1,1,1],f32>, !torch.vtensor<[1,1,1],f32>)  loc(#loc7)
    return %2#0, %2#1 : !torch.vtensor<[2,1,1,1],f32>, !torch.vtensor<[1,1,1],f32> loc(#loc)
  } loc(#loc1)
} loc(#loc)
#loc = loc(unknown)
#loc1 = loc("graph:main")
#loc4 = loc("w")
#loc5 = loc("r")
#loc6 = loc("onnx_importer.none")
#loc7 = loc("GRU_0")

{-#
  dialect_resources: {
    builtin: {
      w: "0x080000000000003F0000003F0000003F",
      r: "0x080000000000003F0000003F0000003F"
    }
  }
#-}
