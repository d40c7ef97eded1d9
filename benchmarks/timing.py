"""How the benchmarks time and report. Every figure is a ratio of two things timed in the same run."""

import time
from collections.abc import Callable


def best_of(rounds: int, *contenders: Callable[[], object]) -> list[float]:
    """The shortest time of each, taken in turns so that a busy machine slows all alike."""
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds):
        for record, contender in zip(times, contenders, strict=True):
            start = time.perf_counter()
            contender()
            record.append(time.perf_counter() - start)
    return [min(record) for record in times]


def report(name: str, ours: float, baseline: float, limit: float) -> bool:
    ratio = ours / baseline
    verdict = "ok" if ratio <= limit else "MISSED"
    print(
        f"{name:<52}{ours * 1e3:9.1f} ms {baseline * 1e3:9.1f} ms {ratio:6.2f}x  (limit {limit:g}x) {verdict}"
    )
    return ratio <= limit


def least_cpu(*contenders: Callable[[], object], seconds: float = 0.3) -> list[float]:
    """The least CPU time of each, over the calls that fit in `seconds`: two at least, unless one is long."""
    least = []
    for contender in contenders:
        times: list[float] = []
        while sum(times) < seconds or (len(times) < 2 and sum(times) < 10 * seconds):
            start = time.process_time()
            contender()
            times.append(time.process_time() - start)
        least.append(min(times))
    return least
