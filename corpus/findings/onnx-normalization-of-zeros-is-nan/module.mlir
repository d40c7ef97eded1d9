#loc2 = loc("input")
module {
  func.func @main(%arg0: !torch.vtensor<[2,2],f32> loc("input")) -> !torch.vtensor<[2,2],f32> attributes {torch.onnx_meta.ir_version = 10 : si64, torch.onnx_meta.opset_version = 22 : si64, torch.onnx_meta.producer_name = "", torch.onnx_meta.producer_version = ""} {
    %none = torch.constant.none loc(#loc3)
    %0 = torch.operator "onnx.LpNormalization"(%arg0) : (!torch.vtensor<[2,2],f32>) -> !torch.vtensor<[2,2],f32>  loc(#loc4)
    return %0 : !torch.vtensor<[2,2],f32> loc(#loc)
  } loc(#loc1)
} loc(#loc)
#loc = loc(unknown)
#loc1 = loc("graph:main")
#loc3 = loc("onnx_importer.none")
#loc4 = loc("LpNormalization_0")
