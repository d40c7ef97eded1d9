import codecs
import io
import subprocess
import sys

import pytest

from refinterp.errors import InputError, LimitError
from refinterp.ir import load
from refinterp.ir.parser import mlir_context, parse_module

DOUBLE = """\
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  // déjà vu: loc("a.py":1:1) { ( [
  %twice = arith.addf %x, %x : tensor<2xf32>
  return %twice : tensor<2xf32>
}
"""


def addition(program, name=None):
    return next(op for op in program.entry(name).function.walk() if op.name == "arith.addf")


def bytecode(text):
    with mlir_context():
        stream = io.BytesIO()
        parse_module(text).operation.write_bytecode(stream)
        return stream.getvalue()


@pytest.mark.parametrize(
    ("data", "line"),
    [
        (DOUBLE.encode(), 3),
        (codecs.BOM_UTF8 + DOUBLE.encode(), 3),
        (DOUBLE.replace("\n", "\r\n").encode(), 3),
        (DOUBLE.replace("\n", "\r").encode(), 3),
        (DOUBLE.replace("  ", "\xa0\xa0").encode(), 3),
        (DOUBLE.encode("latin-1"), 3),
        (DOUBLE.replace("\n", "\r\n").encode("utf-16"), 3),
        (DOUBLE.encode("utf-16-le"), 3),
        (DOUBLE.encode("utf-16-be"), 3),
        (DOUBLE.encode("utf-32"), 3),
        (f"```mlir\n{DOUBLE}```\n".encode(), 4),
        (f"It fails:\n```\n$ iree-compile a.mlir\n```\nwith\n~~~\n{DOUBLE}~~~\nThanks!".encode(), 9),
        (f"```\n{DOUBLE}".encode(), 4),
        (f"{DOUBLE}```\n".encode(), 3),
        (f"// -----// IR Dump After CSE (cse) //----- //\n{DOUBLE}".encode(), 4),
        (f"*** IR Dump After Canonicalizer ***\n{DOUBLE}".encode(), 4),
        (f"// RUN: iree-opt %s\n// -----\n{DOUBLE}\n// -----\n".encode(), 5),
    ],
)
def test_wrapping_changes_nothing_but_the_line(tmp_path, data, line):
    path = tmp_path / "a.mlir"
    path.write_bytes(data)
    op = addition(load(path))
    assert (str(op.location), op.results[0].name, op.operands[0].name) == (f"{path}:{line}", "twice", "x")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(DOUBLE.encode())))
    assert str(addition(load("-")).location) == "<stdin>:3"


def test_lines_are_those_of_the_file_and_not_of_its_loc_annotations():
    text = """#here = loc("model.py":70:1)
func.func @main(%x: f32 loc("x"), %y: f32 loc(#here)) -> f32 {
  %sum = arith.addf %x, %y : f32 loc(callsite("f("("model.py":80:2)
      at #later))
  return %sum : f32 loc(unknown)
} loc(#here)
#later = loc(fused[#here, "b"])
"""
    entry = load(text).entry()
    assert [op.location.line for op in entry.function.walk()] == [2, 3, 5]
    assert [port.name for port in entry.inputs] == ["x", "y"]


def test_chunks_with_the_same_names_stay_addressable():
    program = load(f"{DOUBLE}// -----\n{DOUBLE}")
    assert [entry.name for entry in program.entries] == ["main", "main#2"]
    assert addition(program, "main#2").location.line == 9


def test_a_log_skips_the_dumps_that_cannot_stand_alone():
    banner = "// -----// IR Dump After X //----- //\n"
    program = load(f"{banner}func.func @f() {{\n  call @absent() : () -> ()\n  return\n}}\n{banner}{DOUBLE}")
    assert [entry.name for entry in program.entries] == ["main"]
    assert "skipped <text>:3" in program.notes[0]


def test_a_mistake_in_one_chunk_of_a_plain_file_is_an_error():
    with pytest.raises(InputError, match=r"<text>:9: .*arith\.addx"):
        load(f"{DOUBLE}// -----\n{DOUBLE.replace('addf', 'addx')}")


def test_a_syntax_error_quotes_the_line_as_the_user_wrote_it():
    with pytest.raises(InputError, match=r"<text>:2: .*\n  %m = arith.maxf %x : f32$"):
        load("func @f(%x: f32) {\n  %m = arith.maxf %x : f32\n  return\n}")


def test_results_and_blocks_keep_their_names_and_order():
    function = (
        load("""
func.func @main(%a: i32) -> i32 {
  cf.br ^define
^use:
  return %wide#1 : i32
^define:
  %wide:2 = arith.mulsi_extended %a, %a : i32
  cf.br ^use
}""")
        .entry()
        .function
    )
    first, use, define = function.regions[0].blocks
    assert (first.operations[0].successors, define.operations[1].successors) == ((2,), (1,))
    assert use.operations[0].operands == define.operations[0].results[1:]
    assert [value.name for value in define.operations[0].results] == ["wide#0", "wide#1"]


def test_iterators_that_are_not_strings_do_not_crash_the_parser():
    text = """func.func @f(%t: tensor<4xf32>) {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = [KIND]} outs(%t : tensor<4xf32>) {
  ^bb0(%x: f32):
    linalg.yield %x : f32
  } -> tensor<4xf32>
  return
}"""
    assert '["parallel"]' in load(text.replace("KIND", "#linalg.iterator_type<parallel>")).entry().text
    with pytest.raises(InputError, match=r"<text>:2: .*iterator"):
        load(text.replace("KIND", "1"))


def test_a_file_that_ends_inside_a_tuning_attribute():
    with pytest.raises(InputError, match="<text>:1"):
        load("func.func @f() attributes {translation_info = #")


def test_bytecode_is_read_and_has_no_lines():
    assert str(addition(load(bytecode(DOUBLE))).location) == "<bytes>"


@pytest.mark.parametrize("length", [4, 30, -5])
def test_truncated_bytecode(length):
    with pytest.raises(InputError, match="bytecode"):
        load(bytecode(DOUBLE)[:length])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "holds no function"),
        (b"// nothing\n", "holds no function"),
        (b"func.func private @declared()", "holds no function"),
        (bytes(range(256)), "neither MLIR text nor MLIR bytecode"),
        (b"PK\x03\x04....", "zip archive"),
        (b"\xf0\x9f\xff{", "a.mlir:1"),
        (b'func.func @f() { return }\n{-# dialect_resources: { builtin: { r: "0x04', "cut short"),
        (b"func.func @f(%x: !torch.vtensor<[2],f32>) { return }", "import the model first"),
        (b"func.func @f(%x: tensor<2xi128>) { return }", "%x of @f has type tensor<2xi128>"),
    ],
)
def test_files_that_hold_no_program(tmp_path, data, message):
    (tmp_path / "a.mlir").write_bytes(data)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "a.mlir")


def test_paths_that_cannot_be_read(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        load(tmp_path)
    with pytest.raises(InputError, match=r"absent\.mlir: No such file"):
        load(str(tmp_path / "absent.mlir"))


def nested_regions(depth):
    return "func.func @f(%c: i1) {\n" + "scf.if %c {\n" * depth + "}\n" * depth + "return }"


def with_attribute(value, aliases=""):
    return f"{aliases}func.func @f() attributes {{a = {value}}} {{ return }}\n"


DEEP = 30_000
TOO_DEEP = {
    "regions": nested_regions(DEEP),
    "arrays": with_attribute("[" * DEEP + "]" * DEEP),
    "unclosed": with_attribute("[" * DEEP),
    "types": with_attribute("tuple<" * DEEP + ">" * DEEP),
    "function types": with_attribute("(" * DEEP + ") -> ()" * DEEP),
    "parentheses": with_attribute(f"affine_map<(d) -> ({'(' * DEEP}d{')' * DEEP})>"),
    "sum": with_attribute(f"affine_map<(d, e) -> (d{' + e floordiv 2 + d' * DEEP})>"),
    "negations": with_attribute(f"affine_map<(d) -> ({'- ' * DEEP}d)>"),
    "chain of aliases": with_attribute(
        f"#a{DEEP}", "#a0 = 1\n" + "".join(f"#a{n + 1} = [#a{n}]\n" for n in range(DEEP))
    ),
    "doubling aliases": with_attribute(
        "#a60", "#a0 = 1\n" + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(60))
    ),
    "location": "func.func @f() { return } loc(" + '"n"(' * DEEP + "unknown" + ")" * DEEP + ")",
}


@pytest.mark.parametrize("kind", TOO_DEEP)
def test_absurd_nesting_is_refused(kind):
    with pytest.raises(LimitError, match=r"<text>:\d+: .* past the limit"):
        load(TOO_DEEP[kind])


def test_all_that_is_within_the_limits_loads():
    assert len(list(load(nested_regions(63)).entry().function.walk())) == 2 + 2 * 63
    deepest = "{a = " * 60 + "[" * 130 + f"affine_map<(d, e) -> (d{' + e + d' * 99})>" + "]" * 130 + "}" * 60
    assert "a" in load(with_attribute(deepest)).entry().function.attributes


def test_many_negative_numbers_are_not_one_long_expression():
    text = with_attribute(
        f"[affine_map<(d) -> (d)>, dense<[{', '.join(['-1.0e-3'] * 500)}]> : tensor<500xf64>]"
    )
    assert load(text).entry().function.attributes["a"][1].array.sum() == pytest.approx(-0.5)


def test_deep_bytecode_is_refused():
    with pytest.raises(LimitError):
        load(bytecode(nested_regions(100)))


def test_loading_imports_nothing_slow_and_starts_no_thread():
    script = """
import sys, psutil, refinterp.ir
threads = psutil.Process().num_threads()
refinterp.ir.load('''func.func @f(%a: tensor<2x2xf32>) {
  %0 = linalg.matmul ins(%a, %a : tensor<2x2xf32>, tensor<2x2xf32>) outs(%a : tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}
func.func @g() { return }''')
print([name for name in sys.modules if ".dialects" in name or "spellings" in name or "ml_dtypes" in name], psutil.Process().num_threads() - threads)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[] 0\n"


def test_a_text_reads_the_same_whatever_was_read_before():
    def with_struct(field):
        type_ = f'!llvm.struct<"pair", ({field}, {field})>'
        return f"func.func private @f({type_})\nfunc.func @main(%x: i32) -> i32 {{ return %x : i32 }}"

    assert [load(with_struct(field)).entry("main").name for field in ("i32", "f32")] == ["main", "main"]
