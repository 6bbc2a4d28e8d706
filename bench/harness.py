"""Time a piece of work beside its peers, check their outputs, and hold the result against its goals.

A topic is a module of this package with a generator `cases(setting)` that yields `Case` objects.
"""

import ctypes
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from gaitcore.base.threads import set_thread_count

CORES = sorted(os.sched_getaffinity(0))
# The work and its peers take so many turns, since a shared machine's speed drifts. The best time counts.
TURNS, TURN_S = 3, 0.2
# Work slower than this runs once: warming up no longer matters.
ONCE_S = 6
MB = 1e6

Work = Callable[[], Any]


@dataclass(frozen=True)
class Setting:
    scale: int  # 1 for a usual size, 10 for ten times that
    data: Path | None  # the real data; without it, a topic simulates or leaves the case out
    scratch: Path  # an empty folder, removed afterwards


@dataclass(frozen=True)
class Case:
    work: str
    ours: Work
    # Called with our output and each peer's, in order. It must be true, or the run fails.
    check: Callable[..., Any]
    peers: dict[str, Work] = field(default_factory=dict)  # the fastest one counts
    # For a peer too slow to run in full: it does 1/peer_factor of the work, and its time is multiplied.
    peer_factor: float = 1
    speedup: float | None = None  # goal: at least this many times the peer's speed
    speedup_on_all: float | None = None  # that goal when both have all cores, if it is another; 0 for none
    seconds: float | None = None  # goal: at most this long
    megabytes: float | None = None  # goal: at most this peak
    memory_share: float | None = None  # goal: at most this share of the peer's peak
    all_cores: bool = True  # False leaves out the second run, for slow work that uses one thread anyway


class Command:
    """Work that starts a process, on as many cores as there are threads, and returns its standard output."""

    # A child inherits its parent's peak, so a small process in between starts it and reports.
    WATCHER = (
        "import os, sys;"
        "_, status, used = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0);"
        "print(used.ru_maxrss, file=sys.stderr); sys.exit(status != 0)"
    )
    cores = CORES

    def __init__(self, *arguments: Any) -> None:
        self.arguments = [str(argument) for argument in arguments]

    def __call__(self) -> str:
        return self._run(self.arguments).stdout

    def watched(self) -> tuple[str, int]:
        """The output, and the peak memory in bytes."""
        done = self._run([sys.executable, "-S", "-c", self.WATCHER, *self.arguments])
        return done.stdout, 1024 * int(done.stderr.split()[-1])

    def _run(self, arguments: list[str]) -> subprocess.CompletedProcess:
        os.sched_setaffinity(0, self.cores)
        done = subprocess.run(arguments, capture_output=True, text=True)
        os.sched_setaffinity(0, CORES)
        if done.returncode:
            raise RuntimeError(f"{self.arguments} failed:\n{done.stderr}")
        return done


def gaitcore_command(*arguments: Any) -> Command:
    return Command(sys.executable, "-m", "gaitcore", *arguments)


@dataclass
class Measure:
    output: Any
    seconds: float
    peak_bytes: int


@dataclass(frozen=True)
class Row:
    work: str
    threads: int
    seconds: float
    peak_bytes: int
    peer: str | None
    peer_seconds: float
    peer_peak_bytes: int
    goals: dict[str, bool]


def use_threads(count: int) -> None:
    """Give every library that is loaded, and every command, the same number of threads."""
    set_thread_count(count)
    threadpool_limits(count)
    Command.cores = CORES[:count]
    for library, setter in ("cv2", "setNumThreads"), ("torch", "set_num_threads"):
        if library in sys.modules:
            getattr(sys.modules[library], setter)(count)


def resident_bytes(field: str = "VmRSS") -> int:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return 1024 * int(status[field].split()[0])


def watched(work: Work) -> tuple[Any, int]:
    """The work's output, and how far it raised this process's memory at its peak."""
    if isinstance(work, Command):
        return work.watched()
    ctypes.CDLL(None).malloc_trim(0)  # or the work would reuse freed pages unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident_bytes()
    return work(), max(resident_bytes("VmHWM") - before, 0)


def timed(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(works: list[Work]) -> list[Measure]:
    measures = []
    for work in works:
        start = time.perf_counter()
        output, peak_bytes = watched(work)
        measures.append(Measure(output, time.perf_counter() - start, peak_bytes))
    for _ in range(TURNS):
        for work, best in zip(works, measures, strict=True):
            stop = time.perf_counter() + TURN_S
            while best.seconds < ONCE_S and time.perf_counter() < stop:
                best.seconds = min(best.seconds, timed(work))
    return measures


def run(case: Case) -> Iterator[Row]:
    """Measure a case on one thread, then on all cores."""
    for threads in sorted({1, len(CORES) if case.all_cores else 1}):
        use_threads(threads)
        ours, *theirs = measure([case.ours, *case.peers.values()])
        peers = dict(zip(case.peers, theirs, strict=True))
        if not case.check(ours.output, *(peer.output for peer in peers.values())):
            raise AssertionError(f"{case.work}: the output is wrong on {threads} thread(s)")
        name = min(peers, key=lambda name: peers[name].seconds, default=None)
        peer = peers.get(name, ours)
        peer_seconds = case.peer_factor * peer.seconds
        goals = {}
        if speedup := case.speedup if threads == 1 or case.speedup_on_all is None else case.speedup_on_all:
            goals[f"{speedup:.3g}×"] = peer_seconds >= speedup * ours.seconds
        if case.seconds:
            goals[f"{case.seconds:.3g} s"] = ours.seconds <= case.seconds
        if case.megabytes:
            goals[f"{case.megabytes:.0f} MB"] = ours.peak_bytes <= case.megabytes * MB
        if case.memory_share:
            allowed = case.memory_share * peer.peak_bytes
            goals[f"{case.memory_share:.0%} of its memory"] = ours.peak_bytes <= allowed
        yield Row(
            case.work, threads, ours.seconds, ours.peak_bytes, name, peer_seconds, peer.peak_bytes, goals
        )
    use_threads(len(CORES))
