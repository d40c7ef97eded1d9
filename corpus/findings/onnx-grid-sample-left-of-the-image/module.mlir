#loc2 = loc("x")
#loc3 = loc("grid")
module {
  func.func @main(%arg0: !torch.vtensor<[1,1,3,3],f32> loc("x"), %arg1: !torch.vtensor<[1,1,1,2],f32> loc("grid")) -> !torch.vtensor<[1,1,1,1],f32> attributes {torch.onnx_meta.ir_version = 10 : si64, torch.onnx_meta.opset_version = 21 : si64, torch.onnx_meta.producer_name = "", torch.onnx_meta.producer_version = ""} {
    %none = torch.constant.none loc(#loc4)
    %0 = torch.operator "onnx.GridSample"(%arg0, %arg1) : (!torch.vtensor<[1,1,3,3],f32>, !torch.vtensor<[1,1,1,2],f32>) -> !torch.vtensor<[1,1,1,1],f32>  loc(#loc5)
    return %0 : !torch.vtensor<[1,1,1,1],f32> loc(#loc)
  } loc(#loc1)
} loc(#loc)
#loc = loc(unknown)
#loc1 = loc("graph:main")
#loc4 = loc("onnx_importer.none")
#loc5 = loc("GridSample_0")
