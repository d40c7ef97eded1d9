"""What a GPU hides. Each fault has a near twin that must be clean."""

import re

import numpy as np
import pytest

from refinterp.backends.ptx.stops import FaultError
from tests.backends.ptx.snippets import FIRST_LINE, run

STORE = "st.global.b32 [%result], %r0;"
PUBLISH = "ld.global.u32 %r1, [%mine]; st.shared.u32 [%slot], %r1;"


def partner(distance):
    return f"xor.b32 %r2, %slot, {4 * distance}; ld.shared.u32 %r0, [%r2];"


# The snippet, with {} for the difference; what makes it faulty; what makes it clean; what the report says.
TWINS = {
    "all threads store to one slot": (
        f"st.shared.u32 [smem], {{}}; bar.sync 0; ld.shared.u32 %r0, [smem]; {STORE}",
        "%t", "7", r"shared-memory race: in kernel snippet, on byte 0 of shared memory.*thread \(0,0,0\) .* line 11 `st.shared.u32 \[smem\], %t`.*thread \(63,0,0\) .* line 11",
    ),
    "one thread stores another value than all the rest": (
        f"setp.eq.u32 %p0, %t, 0; selp.u32 %r1, {{}}, 7, %p0; st.shared.u32 [smem], %r1; bar.sync 0; ld.shared.u32 %r0, [smem]; {STORE}",
        "8", "7", r"race.*thread \(0,0,0\)",
    ),
    "a read of another warp's store": (f"{PUBLISH} {{}} {partner(32)} {STORE}", "", "bar.sync 0;", "race.*st.shared.*ld.shared"),
    "a warp's barrier does not order two warps": (f"{PUBLISH} bar.warp.sync -1; xor.b32 %r2, %slot, {{}}; ld.shared.u32 %r0, [%r2]; {STORE}", "128", "4", "race"),
    "a shuffle orders its warp": (f"{PUBLISH} {{}} {partner(1)} {STORE}", "", "shfl.sync.bfly.b32 %r5, %t, 1, 31, -1;", "race"),
    "a store over what another thread still reads": (
        f"{PUBLISH} bar.sync 0; {partner(32)} {{}} st.shared.u32 [%slot], 0; {STORE}", "", "bar.sync 0;", "race.*ld.shared.*st.shared",
    ),
    "the last of many readers overwrites": (
        f"st.shared.u32 [smem], 5; bar.sync 0; ld.shared.u32 %r0, [smem]; setp.eq.u32 %p0, %t, 63; @%p0 st.shared.u32 [smem], {{}}; {STORE}", "6", "5", "race",
    ),
    "a byte store within a word that is read": (
        f"{PUBLISH} bar.sync 0; {partner(32)} st.shared.u8 [%slot+{{}}], 9; {STORE}", "1", "513", "race",
    ),
    "every thread increments one counter": (
        f"{{}} bar.sync 0; ld.global.u32 %r0, [%in]; {STORE}",
        "ld.global.u32 %r1, [%in]; add.u32 %r1, %r1, 1; st.global.u32 [%in], %r1;", "red.global.add.u32 [%in], 1;", "global-memory race.*of the input",
    ),
    "a racy value that is dropped": (f"{PUBLISH} {partner(32)} and.b32 %r0, %r0, {{}}; {STORE}", "255", "0", "race"),
    "unwritten shared memory": (f"{{}} ld.shared.u32 %r0, [%slot]; {STORE}", "", PUBLISH, r"undefined value.*thread \(0,0,0\).*ld.shared.*nothing wrote"),
    "an unwritten accumulator": (f"ld.global.u32 %r0, [{{}}]; add.u32 %r0, %r0, 1; {STORE}", "%result", "%mine", "byte 0 of the output, which nothing wrote"),
    "unwritten local memory": (f".local .b32 spill[2]; st.local.u32 [spill], %t; ld.local.u32 %r0, [spill+{{}}]; {STORE}", "4", "0", "local memory"),
    "padding in half a word": (f"st.shared.u16 [%slot], 3; ld.shared.u32 %r0, [%slot]; and.b32 %r0, %r0, {{}}; {STORE}", "0x1FFFF", "0xFFFF", "byte 2 of shared"),
    "garbage that only a minimum shows": (f"ld.shared.f32 %r1, [%slot]; min.f32 %r0, {{}}, 0fBF800000; {STORE}", "%r1", "%t", "0xfa"),
    "the one of several unwritten reads that matters": (
        f"ld.shared.u32 %r1, [smem]; ld.shared.u32 %r2, [smem+4]; ld.shared.u32 %r3, [smem+8]; mov.u32 %r0, {{}}; {STORE}", "%r2", "%t", r"\[smem\+4\]",
    ),
    "a shuffle from a thread that exited": (
        f"setp.ge.u32 %p0, %t, 16; @%p0 ret; shfl.sync.bfly.b32 %r0, %t, {{}}, 31, -1; {STORE}", "16", "8", "lane 16, which takes no part",
    ),
    "a copy that is not waited for": (
        f"cp.async.ca.shared.global [%slot], [%mine], 4; cp.async.commit_group; cp.async.wait_group {{}}; ld.shared.u32 %r0, [%slot]; {STORE}", "1", "0", "race.*asynchronous",
    ),
    "another thread's copy, waited for after the barrier": (
        f"cp.async.ca.shared.global [%slot], [%mine], 4; {{}} {partner(32)} {STORE}", "bar.sync 0; cp.async.wait_all;", "cp.async.wait_all; bar.sync 0;", "race",
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", TWINS)
def test_a_hazard_is_named_and_its_twin_is_clean(name):
    snippet, faulty, clean, report = TWINS[name]
    assert re.search(report, "\n".join(run(snippet.format(faulty), threads=64).hazards), re.DOTALL)
    assert run(snippet.format(clean), threads=64).hazards == []


@pytest.mark.parametrize("blocks", [2, 600], ids=["one wave", "several waves"])
def test_no_barrier_orders_two_blocks(blocks):
    snippet = f"setp.eq.u32 %p0, %b, 0; setp.eq.or.u32 %p0, %b, {blocks - 1}, %p0; bar.sync 0; @%p0 st.global.u32 [%out], {{}};"
    (hazard,) = run(snippet.format("%b"), blocks=blocks).hazards
    assert "of block (0,0,0)" in hazard
    assert f"of block ({blocks - 1},0,0)" in hazard
    assert run(snippet.format("3"), blocks=blocks).hazards == []


def test_a_read_just_past_the_end_matters_only_if_it_is_used():
    snippet = f"ld.global.u32 %r0, [%mine]; setp.lt.u32 %p0, %t, {{}}; selp.u32 %r0, %r0, 0, %p0; {STORE}"
    (hazard,) = run(snippet.format(31), np.ones(30, np.uint32)).hazards
    assert "thread (30,0,0) of block (0,0,0)" in hazard
    assert "reads byte 120 of the input, past its 120 bytes" in hazard
    assert run(snippet.format(30), np.ones(30, np.uint32)).hazards == []


SOME = "setp.ge.u32 %p0, %t, 32;"
FAULTS = {
    "a store past the end": ("st.global.u32 [%result+{}], %t;", "4", "0", r"stray access: thread \(63,0,0\) .* writes 4 bytes at byte 256 of the output, which has 256"),
    "a load before the start": ("ld.global.u32 %r0, [%mine+{}];", "-4", "0", r"thread \(0,0,0\) .* reads 4 bytes at byte -4 of the input"),
    "a load far past the end": ("ld.global.u32 %r0, [%in+{}];", "4096", "252", "stray access"),
    "a store past shared memory": ("st.shared.u32 [%slot+{}], %t;", "772", "768", "byte 1024 of shared memory"),
    "a null pointer": ("mov.u64 %d0, {}; ld.global.u32 %r0, [%d0];", "0", "%in", "in no buffer"),
    "a misaligned vector": ("ld.global.v4.b32 {{%r0, %r1, %r2, %r3}}, [%in+{}];", "8", "16", "misaligned access: .* 16 bytes at byte 8"),
    "a barrier in each arm of a branch": (
        SOME + "@%p0 bra other; {0} 0; ret; other: {0} 0;", "bar.sync", "barrier.sync", r"only some threads reach this barrier: thread \(31,0,0\) .* thread \(32,0,0\)",
    ),
    "a barrier that some threads go round": (SOME + "@%p0 bra {}; bar.sync 0; after: st.global.u32 [%result], %t; end:", "after", "end", "went round it"),
    "a barrier that a shuffle never lets finish": (
        "setp.ge.u32 %p0, %laneid, 16; @!%p0 shfl.sync.bfly.b32 %r0, %t, 1, 31, {}; bar.sync 0;", "-1", "0xFFFF", "only some threads reach this barrier",
    ),
    "a trap": ("setp.eq.u32 %p0, %t, {}; @%p0 trap;", "5", "64", r"thread \(5,0,0\) .* aborts"),
}  # fmt: skip


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_stops_the_kernel_and_its_twin_is_clean(name):
    snippet, faulty, clean, report = FAULTS[name]
    with pytest.raises(FaultError, match=f"{report}.*\n  in kernel snippet, at PTX line {FIRST_LINE} "):
        run(snippet.format(faulty), threads=64)
    assert run(snippet.format(clean), threads=64).hazards == []


def test_threads_may_finish_their_own_work_and_exit_before_a_barrier():
    ran = run(
        f"{SOME} @%p0 bra leave; {PUBLISH} bar.sync 0; {partner(1)} {STORE} ret; leave: st.global.u32 [%result], 1;",
        threads=64,
    )
    assert (ran.words, ran.hazards) == ([100 + (t ^ 1) for t in range(32)] + [1] * 32, [])
