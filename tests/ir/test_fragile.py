"""Ops on which MLIR's parser dies are bad input like any other."""

import subprocess
import sys

import numpy as np
import pytest

import refinterp


def applying(op, *elements):
    """A function whose third line is `op`, between two valid ones that also need a child process."""
    *ins, out = (f"tensor<2x{element}>" for element in elements)
    names = [f"%a{n}" for n in range(len(ins))]
    parameters = ", ".join(f"{name}: {type_}" for name, type_ in zip(names, ins, strict=True))
    both = (
        "linalg.elementwise <mul> ins(%b, %b : tensor<2xi1>, tensor<2xi1>) outs(%b : tensor<2xi1>)"
        " -> tensor<2xi1>"
    )
    return f"""func.func @main({parameters}, %out: {out}, %b: tensor<2xi1>) -> {out} {{
      %before = {both}
      %r = {op} ins({", ".join(names)} : {", ".join(ins)}) outs(%out : {out}) -> {out}
      %after = {both}
      return %r : {out}
    }}"""


DEADLY = [
    applying("linalg.elementwise kind=#linalg.elementwise_kind<sub>", "i1", "i1", "i1"),
    applying("linalg.elementwise <div_unsigned>", "f32", "f32", "f32"),
    applying("linalg.elementwise <reciprocal>", "complex<f32>", "complex<f32>"),
    applying("linalg.elementwise <add>", "f32", "i32", "f32"),
    applying("linalg.mul", "index", "index", "index"),
    applying("linalg.batch_reduce_matmul", "complex<f32>", "complex<f32>", "f32"),
    applying("linalg.copy", "f32", "complex<i32>"),
]


def python(script, *arguments):
    return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)


def test_a_python_caller_gets_an_error_with_the_line():
    script = """import sys, refinterp, refinterp.errors
for text in sys.argv[1:]:
    try:
        refinterp.load(text)
    except refinterp.errors.InputError as error:
        print(str(error).splitlines()[0])"""
    messages = python(script, *DEADLY).stdout.splitlines()
    assert len(messages) == len(DEADLY)
    assert all(message.startswith("<text>:3: linalg.") for message in messages), messages


def test_a_command_exits_2(tmp_path):
    (tmp_path / "bad.mlir").write_text(DEADLY[0])
    done = subprocess.run(
        [sys.executable, "-m", "refinterp", "check", tmp_path / "bad.mlir"], capture_output=True, text=True
    )
    assert done.returncode == 2
    assert "bad.mlir:3: linalg.elementwise is not defined for these types" in done.stderr


def test_an_unusual_op_that_is_valid_still_runs():
    text = applying("linalg.elementwise <mul>", *["complex<f32>"] * 3)
    z = np.complex64([1j, 2 + 1j])
    (product,) = refinterp.run(text, [z, z, z, np.array([True, False])])
    assert product.tolist() == [-1, 3 + 4j]


@pytest.mark.parametrize("op", ["linalg.elementwise <add>", "linalg.add"])
def test_an_ordinary_program_starts_no_process(op, monkeypatch):
    monkeypatch.delattr(subprocess, "run")
    text = applying(op, "f32", "f32", "f32").replace("i1", "i8")
    assert refinterp.load(text).entry().name == "main"
