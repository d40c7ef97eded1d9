#loc2 = loc("a")
#loc3 = loc("b")
module {
  func.func @main(%arg0: !torch.vtensor<[1],ui8> loc("a"), %arg1: !torch.vtensor<[1],ui8> loc("b")) -> !torch.vtensor<[1],ui8> attributes {torch.onnx_meta.ir_version = 10 : si64, torch.onnx_meta.opset_version = 21 : si64, torch.onnx_meta.producer_name = "", torch.onnx_meta.producer_version = ""} {
    %none = torch.constant.none loc(#loc4)
    %0 = torch.operator "onnx.Div"(%arg0, %arg1) : (!torch.vtensor<[1],ui8>, !torch.vtensor<[1],ui8>) -> !torch.vtensor<[1],ui8>  loc(#loc5)
    return %0 : !torch.vtensor<[1],ui8> loc(#loc)
  } loc(#loc1)
} loc(#loc)
#loc = loc(unknown)
#loc1 = loc("graph:main")
#loc4 = loc("onnx_importer.none")
#loc5 = loc("Div_0")
