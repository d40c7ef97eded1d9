"""A failure on what the user gave stands, whatever else could be made to run."""

import re
import subprocess

import numpy as np
import pytest

import refinterp
from refinterp.backends import resolve
from refinterp.backends.iree.toolchains import find_toolchain
from refinterp.checking import Request, check_all
from refinterp.checking.reproducers import keep_failure, reproducer_of
from refinterp.errors import InputError
from refinterp.verdict import Verdict
from tests.backends.iree.harness.test_dumps import CPU, CUDA, STATIC, A, B
from tests.backends.programs import wrapped_build

OLD = "3.6.0"
LATE_TILING = ("--iree-opt-data-tiling=false", "--iree-dispatch-creation-experimental-data-tiling=true")
X = np.float32([1, 2, 3, 4])
DOUBLE = """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.add ins(%x, %x : tensor<4xf32>, tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}"""


def dump(folder, flags, kind="benchmarks", release=None):
    command = [
        find_toolchain(release).compiler,
        "-",
        *flags,
        f"--iree-hal-dump-executable-{kind}-to={folder}",
    ]
    subprocess.run([*command, "-o", folder / "out.vmfb"], input=STATIC.encode(), check=True)
    [text] = [
        text for path in folder.glob("*.mlir") if re.search(r"func @\w+matmul", text := path.read_text())
    ]
    return text


@pytest.fixture(scope="module")
def benchmark_text(tmp_path_factory):
    return dump(tmp_path_factory.mktemp("dump"), CPU)


@pytest.fixture(scope="module")
def old_benchmark_text(tmp_path_factory):
    return dump(tmp_path_factory.mktemp("dump"), (*CPU, "--iree-opt-data-tiling=false"), release=OLD)


def checked(text, spec, inputs=(A, B)):
    (check,) = refinterp.check(text, list(inputs), spec)
    return check


def compiled_text(check):
    return reproducer_of(check, resolve(check.backend)).source


def with_a_gpu_pipeline(text):
    return re.sub(r"#iree_cpu\.pipeline<\w+>", "#iree_gpu.pipeline<TileAndFuse>", text)


@pytest.mark.parametrize("spec", ["llvm-cpu", "vmvx"])
def test_a_dump_that_does_not_compile_fails_here_or_retargeted(benchmark_text, spec, tmp_path, monkeypatch):
    monkeypatch.setenv("REFINTERP_CACHE", str(tmp_path))
    check = checked(with_a_gpu_pipeline(benchmark_text), spec)
    assert check.verdict is Verdict.COMPILE_ERROR
    commands = keep_failure(check, resolve(spec), (), {}).commands
    again = subprocess.run(" && ".join(commands), shell=True, capture_output=True, text=True)
    assert check.summary in again.stderr


def test_a_function_from_a_log_whose_configuration_fails_earns_no_pass(benchmark_text):
    text = with_a_gpu_pipeline(benchmark_text)
    aliases = text[: text.index("module {")]
    target = "#hal.executable.target" + re.search(r"variant public @\w+ target\((<.*>)\)", text)[1]
    function = re.search(r"(?s)func\.func .*?return\n *\}", text)[0]
    check = checked(
        aliases + function.replace("attributes {", f"attributes {{hal.executable.target = {target}, ", 1),
        "llvm-cpu",
    )
    assert check.verdict is Verdict.INCONCLUSIVE
    assert check.actual[0].tolist() == (A @ B).tolist()


def test_the_verdict_on_a_retargeted_dump_says_what_ran(tmp_path):
    check = checked(dump(tmp_path, CUDA), "vmvx")
    assert check.verdict is Verdict.EXACT
    assert check.summary.endswith("it ran retargeted from cuda, without its configuration")
    assert "as it is written, the program was only compiled" in check.notes


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("vector_common_parallel = ", "vector_common_parallel "),
        ("DoubleTiling", "DuobleTiling"),
        ("cpu_encoding_resolver", "cpu_encoding_resolvr"),
    ],
)
def test_a_misspelt_configuration_or_target_is_bad_input(benchmark_text, right, wrong):
    line = 1 + benchmark_text.count("\n", 0, benchmark_text.index(right))
    with pytest.raises(InputError, match=f"<text>:{line}: "):
        refinterp.load(benchmark_text.replace(right, wrong))


def test_an_old_dump_keeps_its_configuration_on_its_own_release(old_benchmark_text):
    own = checked(old_benchmark_text, f"llvm-cpu@{OLD}")
    assert (own.verdict, own.summary) == (Verdict.EXACT, "130 elements")
    assert "pipeline = CPUDoubleTilingExpert" in compiled_text(own)
    today = checked(old_benchmark_text, "llvm-cpu")
    assert (today.verdict, today.summary) == (Verdict.EXACT, "130 elements; it ran without its configuration")


def test_an_old_configuration_that_an_old_release_did_not_get_earns_no_pass(old_benchmark_text):
    misspelt = old_benchmark_text.replace("CPUDoubleTilingExpert", "CPUDuobleTilingExpert")
    assert checked(misspelt, f"llvm-cpu@{OLD}").verdict is Verdict.INCONCLUSIVE


def test_what_could_act_does_not_ride_to_an_old_release_inside_a_dropped_attribute(old_benchmark_text):
    hidden = 'Expert, {object = #hal.executable.object<{path = "stranger.o"}>}>'
    text = re.sub(r"(?<=CPUDoubleTiling)Expert(, \{[^}]*\})?>", hidden, old_benchmark_text)
    assert "stranger.o" in text
    assert "stranger.o" not in compiled_text(checked(text, f"llvm-cpu@{OLD}"))


def test_a_dump_keeps_its_encodings_on_an_older_release(tmp_path):
    check = checked(dump(tmp_path, (*CPU, *LATE_TILING), "sources", OLD), f"llvm-cpu@{OLD}")
    assert (check.verdict, check.summary) == (Verdict.EXACT, "130 elements")
    assert "#iree_encoding." in compiled_text(check)


@pytest.mark.parametrize("scalar", ["", ", %unused: i32"], ids=["called directly", "with a caller"])
def test_a_release_that_fails_on_the_users_spelling_fails(tmp_path, scalar):
    build = wrapped_build(tmp_path, compiler='grep -q linalg.add "$1" && kill -SEGV $$', release=OLD)
    (build / "iree-opt").symlink_to(find_toolchain(OLD).compiler.with_name("iree-opt"))
    text = DOUBLE.replace("(%x: tensor<4xf32>", f"(%x: tensor<4xf32>{scalar}")
    request = Request(refinterp.load(text).entry(), ((X, np.array(0, np.int32))[: 1 + bool(scalar)],))
    checks = check_all([request, request], resolve(f"llvm-cpu:generic@{build}"))
    assert [check.summary for check in checks] == ["iree-compile died of SIGSEGV"] * 2


@pytest.mark.parametrize(
    "opening",
    [
        'module { util.global private @mark = #hal.device.target<"local", [#hal.executable.target<"vmvx", "vmvx-bytecode-fb">]> : !hal.device',
        "module attributes {iree.mark} {",
    ],
    ids=["device", "attribute"],
)
def test_a_failure_on_what_the_module_says_stands_in_a_batch_too(tmp_path, opening):
    build = wrapped_build(tmp_path, compiler='grep -q mark "$1" && kill -SEGV $$')
    function = DOUBLE.replace("linalg.add", "linalg.elementwise <add>")
    requests = [
        Request(refinterp.load(text).entry(), ((X,),)) for text in (f"{opening}\n{function}\n}}", function)
    ]
    checks = check_all(requests, resolve(f"vmvx@{build}"))
    assert [check.verdict for check in checks] == [Verdict.CRASH, Verdict.EXACT]
