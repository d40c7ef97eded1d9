"""What IR may hold when it goes to a compiler.

IR can name an object to link, a file to write, passes to run and a file to quote in a diagnostic, and it
can carry machine code. The interpreter acts on none of that, but a compiler does. The lists are held against
MLIR's own generic print of the module, which has no comment, alias or other spelling to hide anything in.
"""

import os
import re
from collections.abc import Iterator
from functools import lru_cache

from refinterp.errors import InputError
from refinterp.ir.blobs import split_blobs
from refinterp.ir.lexical import Masked, closing, mask, split_list
from refinterp.ir.parser import ParseError, context_for, parse_module
from refinterp.trust import UntrustedError
from refinterp.trust.passes import pipeline_objection

OPT_IN = "REFINTERP_TRUST_IR"
# With these and `--mlir-print-debuginfo`, an MLIR tool prints a module as `_listing` does.
LISTING_FLAGS = (
    "--mlir-print-op-generic",
    "--mlir-print-local-scope",
    "--mlir-elide-elementsattrs-if-larger=0",
)


def _any_of(patterns: str) -> re.Pattern[str]:
    """Of names, in which `*` stands for any ending."""
    return re.compile("|".join(re.escape(name).replace(r"\*", ".*") for name in patterns.split()))


_ARITHMETIC = """
    affine.* amdgpu.* arith.* arm_neon.* arm_sme.* arm_sve.* bufferization.* builtin.* cf.* check.* chlo.*
    complex.* flow.* func.* index.* iree_cpu.* iree_encoding.* iree_gpu.* iree_linalg_ext.* iree_map.*
    iree_tensor_ext.* iree_vector_ext.* linalg.* math.* memref.* ml_program.* nvgpu.* pcf.* quant.* scf.*
    shape.* stablehlo.* stream.* tensor.* tm_tensor.* torch.* torch_c.* tosa.* ub.* vector.* vhlo.*"""
# Left out: `transform` and `pdl`, which run passes; `vm`, most of `llvm` and their kin, which are machine
# code in all but name; and the ops that hold or load a binary.
_OPS = _any_of(f"""{_ARITHMETIC}
    iree_codegen.* io_parameters.* util.* gpu.all_reduce gpu.barrier gpu.block_* gpu.grid_dim gpu.lane_id
    gpu.num_subgroups gpu.shuffle gpu.subgroup_* gpu.thread_id gpu.yield hal.allocator.* hal.buffer*
    hal.channel.* hal.command_buffer.* hal.device* hal.element_type hal.encoding_type hal.fence.*
    hal.interface.* hal.memory_type hal.return hal.tensor.* hal.executable hal.executable_end
    hal.executable.calculate_workgroups hal.executable.condition hal.executable.constant.*
    hal.executable.export* hal.executable.lookup* hal.executable.source* hal.executable.variant*
    llvm.intr.*""")
_ATTRIBUTES = _any_of(f"""{_ARITHMETIC}
    gpu.* spirv.* llvm.* nvvm.* rocdl.* rocm.* hal.abi.convention hal.collective
    hal.descriptor_type hal.device.* hal.executable.target hal.interface.* hal.pipeline.* util.byte_*
    util.composite util.inline.* util.int.assumption util.null util.uninitialized
    iree_codegen.compilation_info iree_codegen.denormal_fp_math iree_codegen.export_config
    iree_codegen.local_mapping iree_codegen.lowering_config* iree_codegen.no_pipeline iree_codegen.root_op
    iree_codegen.rotate_rows iree_codegen.simple_target iree_codegen.smt.* iree_codegen.translation_info
    iree_codegen.symbolic_ukernel_provider iree_codegen.ukernel_descriptor iree_codegen.vmvx_pipeline
    iree_codegen.workgroup_* iree_codegen.xor_shuffle""")
_PIPELINES = ("util.preprocessing_pipeline", "iree_codegen.pass_pipeline")
# Of an executable target. A number names nothing, and an attribute is looked at for itself.
_SETTINGS = re.compile(
    r"""[\w.]+\ =\ (-?\d|\#|\[\#|\[\]).*
    | (abi|cpu|cpu_features|data_layout|float_abi|llvm_ukernels|target_abi|target_arch|target_triple|ukernels
      |debug_symbols|enable_inner_tiled|link_ukernel_bitcode|loop_interleaving|loop_unrolling
      |loop_vectorization|slp_vectorization|prefer_intrinsics_over_asm|iree\.spirv\.features)\ =\ .*
    | link_embedded\ =\ true | link_static\ =\ false""",
    re.VERBOSE,
)

_STRING = r'"[^"\n]*"'  # the printer writes a quote in a string as \22
_OP = re.compile(rf"^ *(?:%[^=\n]*= )?({_STRING})\(", re.MULTILINE)
_ATTRIBUTE = re.compile(r"#([A-Za-z_][\w$]*)[.<]\s*([\w$.]*)")
_DECLARATION = re.compile(r'^ *"[\w.]+func"\(\)(.*) \(\{\n *\}\)', re.MULTILINE)
_BLOCK_COMMENT = re.compile(r"// (no predecessors|(\d+ )?preds?: [\w^, ]+)")  # the printer's own
_SYMBOL = re.compile(rf"\bsym_name = ({_STRING})")
_FILE_LOCATION = re.compile(rf"(?<!= loc\()({_STRING}):\d")
_LINE_AND_COLUMN = re.compile(
    r'"(?<!\\")(?:\s|//[^\r\n]*+)*+:(?:\s|//[^\r\n]*+)*+(?P<line>\d\w*)'
    r"(?:\s*:\s*\d\w*(?:\s+to\s+\d*\s*:\s*\d+)?)?"
)


def is_trusted() -> bool:
    """Whether the user has vouched for the IR. Worker processes inherit the variable."""
    return os.environ.get(OPT_IN) == "1"


def require_inert(text: str, name: str) -> None:
    """Refuses a module, in today's spelling, that would have a compiler do more than compile it."""
    if not is_trusted():
        try:
            _refuse(name, _text_objection(text))
        except ParseError as error:
            raise InputError(f"{name}: {error}") from None


def require_inert_listing(listing: str, own_file: str, name: str) -> None:
    """The same, for a module that was read from `own_file` and printed with `LISTING_FLAGS`."""
    _refuse(name, next(_objections(listing, own_file), None))


def without_file_locations(text: str) -> str:
    """`"model.py":12:3` becomes the name `"model.py:12"`. A diagnostic opens a file, and not a name."""
    return _LINE_AND_COLUMN.sub(lambda place: f':{place["line"]}"' + "\n" * place[0].count("\n"), text)


def _refuse(name: str, objection: str | None) -> None:
    if objection:
        raise UntrustedError(name, objection, f"put {OPT_IN}=1 before the command")


@lru_cache(maxsize=1)  # the functions of one file come one after another
def _text_objection(text: str) -> str | None:
    # A compiler gets the whole text, or else a print of what we took for its code.
    readings = dict.fromkeys([split_blobs(text, "the program")[0], text])
    return next((found for one in readings for found in _objections(_listing(one), "-")), None)


def _listing(text: str) -> str:
    with context_for(source := text.encode(errors="replace")):
        module = parse_module(source)
        return str(
            module.operation.get_asm(
                print_generic_op_form=True,
                use_local_scope=True,
                enable_debug_info=True,
                large_elements_limit=0,
                assume_verified=True,
            )
        )


def _objections(listing: str, own_file: str) -> Iterator[str]:
    masked = mask(listing)

    def strings(pattern: re.Pattern[str], code: str = masked.code) -> list[str]:
        return [masked.restore(string)[1:-1] for string in dict.fromkeys(pattern.findall(code))]

    if not all(map(_BLOCK_COMMENT.fullmatch, masked.comments.values())):
        yield "an attribute holds text that hides the rest of its line"
    yield from _attribute_objections(masked)
    for name in strings(_OP):
        if not _OPS.fullmatch(name):
            yield f"the op {name} is not known to be harmless"
    for name in strings(_SYMBOL, "".join(_DECLARATION.findall(masked.code))):
        if "." in name:  # `@hal.executable.create`, for one, loads whatever bytes it is given
            yield f"@{name} is a function of the runtime's, and is not known to be harmless"
    for file in strings(_FILE_LOCATION):
        if _unescaped(file) != os.fsencode(own_file):
            yield f"a location names the file {file}, which a diagnostic would quote"


def _attribute_objections(masked: Masked) -> Iterator[str]:
    def arguments(attribute: re.Match[str]) -> str:
        return masked.code[attribute.end() + 1 : closing(masked.code, attribute.end()) - 1]

    for attribute in _ATTRIBUTE.finditer(masked.code):
        name = f"{attribute[1]}.{attribute[2]}"
        if name in _PIPELINES:
            if objection := pipeline_objection(masked.restore(arguments(attribute))[1:-1]):
                yield f"in #{name}, {objection}"
        elif name == "hal.executable.target":
            for setting in split_list(arguments(attribute).partition("{")[2].removesuffix("}")):
                if not _SETTINGS.fullmatch(setting):
                    yield f"the target's setting {masked.restore(setting)[:200]} is not known to be harmless"
        elif not _ATTRIBUTES.fullmatch(name):
            yield f"the attribute #{name} is not known to be harmless"


def _unescaped(string: str) -> bytes:
    return re.sub(
        rb"\\(\\|[0-9A-F]{2})", lambda m: m[1] if m[1] == b"\\" else bytes([int(m[1], 16)]), string.encode()
    )
