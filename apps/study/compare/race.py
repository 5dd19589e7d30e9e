"""Runs keyfold and its peers in turn on one case."""
import json
import math
import os
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from .check import Sums, check_against_input, check_same
from .data import Case
from .process import Usage, measure

# A peer is stopped when it has taken this many times as long as the best of its kind, and a second.
PATIENCE = 1.5


@dataclass(frozen=True)
class Run:
    usage: Usage
    sync_seconds: float  # keyfold's are part of its time; a peer's are not


@dataclass
class Runner:
    name: str
    style: str  # keyfold; or for a peer whole, mapped or streamed
    command: list[str]
    runs: list[Run] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return "tuned" if self.style in ("mapped", "streamed") else self.style

    @property
    def best(self) -> Run:
        return min(self.runs, key=lambda run: (not run.usage.finished, run.usage.seconds))


def styles(peer: str, case: Case) -> list[str]:
    mapped = [] if case.compressed else ["mapped"]
    streamed = ["streamed"] if peer == "numpy" and case.grouping == "runs" else []
    return [*streamed, *mapped, "whole"]


def line_up(case: Case, source: Path, output: Path, keyfold: list[str], python: str,
            peers: list[str]) -> list[Runner]:
    """The likely winners go first, so that the others can be stopped early."""
    runners = [Runner("keyfold", "keyfold", [
        *keyfold, "reduce", str(source), f"--{case.grouping}", "/keys", "--values", "/values",
        "-o", str(output), "--quiet", "--timings", str(output.with_suffix(".json"))])]
    for peer in sorted(peers, reverse=case.grouping == "runs",
                       key=["duckdb", "polars", "numpy"].index):
        module = f"{__package__}.peers.with_{peer}"
        runners += [Runner(f"{peer}, {style}", style,
                           [python, "-m", module, style, case.grouping, str(source), str(output)])
                    for style in styles(peer, case)]
    return runners


def fastest(runners: list[Runner], kind: str) -> Runner | None:
    finished = [runner for runner in runners
                if runner.kind == kind and runner.runs and runner.best.usage.finished]
    return min(finished, key=lambda runner: runner.best.usage.seconds) if finished else None


def sync(path: Path) -> float:
    """So that no run pays for the writes of the one before."""
    started = time.perf_counter()
    with path.open("rb") as file:
        os.fsync(file.fileno())
    return time.perf_counter() - started


def warm(path: Path) -> None:
    buffer = bytearray(1 << 20)
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass


def race(runners: list[Runner], source: Path, output: Path, environment: dict[str, str],
         repeats: int) -> None:
    sync(source)
    expected: Sums | None = None
    for runner in runners * repeats:
        if runner.runs and not runner.best.usage.finished:
            continue
        leader = fastest(runners, runner.kind)
        limit = math.inf
        if leader is not None and leader is not runner:
            limit = PATIENCE * leader.best.usage.seconds + 1

        output.unlink(missing_ok=True)
        warm(source)  # a large peer may have pushed it out of the page cache
        usage = measure(runner.name, runner.command, environment, limit)
        print(f"{source.name}: {runner.name}: {usage.seconds:.2f} s"
              f"{'' if usage.finished else ', stopped'}", file=sys.stderr)
        sync_seconds = sync(output) if usage.finished else 0
        if runner.kind == "keyfold":
            phases = json.loads(output.with_suffix(".json").read_text())["phases"]
            sync_seconds = phases["sync"]["seconds"]
        runner.runs.append(Run(usage, sync_seconds))

        if expected is None:
            expected = check_against_input(runner.name, output, source)
        elif usage.finished:
            check_same(runner.name, output, expected)
