#loc2 = loc("x")
module {
  func.func @main(%arg0: !torch.vtensor<[1,2,1,2],f32> loc("x")) -> !torch.vtensor<[1,2,1,2],f32> attributes {torch.onnx_meta.ir_version = 10 : si64, torch.onnx_meta.opset_version = 17 : si64, torch.onnx_meta.producer_name = "", torch.onnx_meta.producer_version = ""} {
    %none = torch.constant.none loc(#loc3)
    %0 = torch.operator "onnx.DepthToSpace"(%arg0) {torch.onnx.blocksize = 1 : si64, torch.onnx.mode = "CRD"} : (!torch.vtensor<[1,2,1,2],f32>) -> !torch.vtensor<[1,2,1,2],f32>  loc(#loc4)
    return %0 : !torch.vtensor<[1,2,1,2],f32> loc(#loc)
  } loc(#loc1)
} loc(#loc)
#loc = loc(unknown)
#loc1 = loc("graph:main")
#loc3 = loc("onnx_importer.none")
#loc4 = loc("DepthToSpace_0")
