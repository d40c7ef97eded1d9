"""Writes the pretrained models that the benchmarks use. Needs `pip install huggingface_hub safetensors onnx`.

    python benchmarks/pretrained.py resnet18 DIR [--type f16] [--batch 10]
    python benchmarks/pretrained.py minilm DIR

DIR then holds `model.onnx`, `model.mlir` (the same, imported to linalg) and `in.npz`.
"""

import argparse
import shutil
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from onnx import helper, numpy_helper
from safetensors.numpy import load_file

from refinterp.backends.compiler import scratch
from refinterp.locate.importing import import_model

TYPES = {"f32": np.float32, "f16": np.float16}


class ResNet18:
    """The graph that an export of `timm/resnet18.a1_in1k` gives, with each batch norm folded in."""

    def __init__(self, dtype):
        self.weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
        self.dtype, self.nodes, self.constants = dtype, [], []

    def node(self, op, name, *inputs, **attributes):
        self.nodes.append(helper.make_node(op, inputs, [name], name=name, **attributes))
        return name

    def constant(self, name, array):
        self.constants.append(numpy_helper.from_array(array.astype(self.dtype), name))
        return name

    def convolution(self, x, name, norm, stride=1):
        kernel = self.weights[f"{name}.weight"]
        gain, shift, mean, variance = (
            self.weights[f"{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
        )
        scale = gain / np.sqrt(variance + 1e-5)
        weight = self.constant(f"{name}.weight", kernel * scale[:, None, None, None])
        bias = self.constant(f"{name}.bias", shift - mean * scale)
        return self.node("Conv", name, x, weight, bias, strides=[stride] * 2, pads=[kernel.shape[2] // 2] * 4)

    def block(self, x, name, stride):
        y = self.node("Relu", f"{name}.act1", self.convolution(x, f"{name}.conv1", f"{name}.bn1", stride))
        y = self.convolution(y, f"{name}.conv2", f"{name}.bn2")
        if stride > 1:
            x = self.convolution(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return self.node("Relu", f"{name}.act2", self.node("Add", f"{name}.add", y, x))

    def model(self, batch):
        x = self.node("Relu", "act1", self.convolution("image", "conv1", "bn1", stride=2))
        x = self.node("MaxPool", "maxpool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for layer in range(1, 5):
            x = self.block(x, f"layer{layer}.0", stride=min(layer, 2))
            x = self.block(x, f"layer{layer}.1", stride=1)
        x = self.node("Flatten", "flatten", self.node("GlobalAveragePool", "pool", x))
        linear = (self.constant(name, self.weights[name]) for name in ("fc.weight", "fc.bias"))
        self.node("Gemm", "logits", x, *linear, transB=1)
        element = helper.np_dtype_to_tensor_dtype(np.dtype(self.dtype))
        image = helper.make_tensor_value_info("image", element, [batch, 3, 224, 224])
        logits = helper.make_tensor_value_info("logits", element, [batch, 1000])
        graph = helper.make_graph(self.nodes, "main", [image], [logits], self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])


def write_resnet18(folder, type_="f32", batch=1):
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(ResNet18(TYPES[type_]).model(batch), folder / "model.onnx")
    image = np.random.default_rng(0).standard_normal((batch, 3, 224, 224))
    np.savez(folder / "in.npz", arg0=image.astype(TYPES[type_]))


def write_minilm(folder, tokens=16):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), folder / "model.onnx")
    ids = np.random.default_rng(0).integers(1000, 30000, (1, tokens))
    np.savez(folder / "in.npz", arg0=ids, arg1=np.ones_like(ids), arg2=np.zeros_like(ids))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", choices=["resnet18", "minilm"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--type", choices=TYPES, default="f32")
    parser.add_argument("--batch", type=int, default=1)
    options = parser.parse_args()
    if options.model == "resnet18":
        write_resnet18(options.folder, options.type, options.batch)
    else:
        write_minilm(options.folder)
    with scratch() as folder:
        (options.folder / "model.mlir").write_text(import_model(options.folder / "model.onnx", folder))


if __name__ == "__main__":
    main()
