#loc2 = loc("x")
#loc3 = loc("y")
module {
  func.func @main(%arg0: !torch.vtensor<[1],si64> loc("x"), %arg1: !torch.vtensor<[1],si64> loc("y")) -> !torch.vtensor<[1],si64> attributes {torch.onnx_meta.ir_version = 10 : si64, torch.onnx_meta.opset_version = 21 : si64, torch.onnx_meta.producer_name = "", torch.onnx_meta.producer_version = ""} {
    %none = torch.constant.none loc(#loc4)
    %0 = torch.operator "onnx.Pow"(%arg0, %arg1) : (!torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[1],si64>  loc(#loc5)
    return %0 : !torch.vtensor<[1],si64> loc(#loc)
  } loc(#loc1)
} loc(#loc)
#loc = loc(unknown)
#loc1 = loc("graph:main")
#loc4 = loc("onnx_importer.none")
#loc5 = loc("Pow_0")
