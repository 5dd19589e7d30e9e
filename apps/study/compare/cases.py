"""The cases: each one's input, the command's flags, the peers' scripts and the check."""
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from ..failure import Failure
from ..machine import output_of
from .analyses import ANALYSES, Analysis
from .check import check_against_input, check_same, check_same_answers, read_answers
from .data import H2O_GROUPS, compress, write_h2o, write_once
from .peers.questions import QUESTIONS

Check = Callable[[str, Path], None]  # takes a program's name and its output


@dataclass(frozen=True)
class Script:
    peer: str
    module: str
    style: str
    task: str


@dataclass(frozen=True)
class SumCase:
    name: str
    title: str
    grouping: str
    keys: str
    compressed: bool = False

    rows = 2**28
    data = "int64 keys and doubles"

    def make_input(self, rows: int, folder: Path, keyfold: str) -> Path:
        def write(path: Path) -> None:
            if self.compressed:
                compress(SUMS["runs"].make_input(rows, folder, keyfold), path)
            else:
                output_of([keyfold, "generate", str(path), "--rows", str(rows), *self.keys.split()])

        return write_once(folder / f"{self.name}-{rows}.h5", write)

    def flags(self) -> list[str]:
        return [f"--{self.grouping}", "/keys", "--values", "/values"]

    def scripts(self) -> list[Script]:
        """The likely winners go first, so that the others can be stopped early."""
        plain = ["whole"] if self.compressed else ["mapped", "whole"]
        styles = {"duckdb": plain, "polars": plain, "numpy": plain}
        if self.grouping == "runs":
            styles = {"numpy": ["streamed", *plain], "polars": plain, "duckdb": plain}
        styles["torch"] = ["streamed", "pinned", "whole"]
        return [Script(peer, f"with_{peer}", style, self.grouping)
                for peer in styles for style in styles[peer]]

    def accept(self, name: str, output: Path, source: Path) -> Check:
        """Takes the first result, and gives the check for the others."""
        expected = check_against_input(name, output, source)
        return lambda name, output: check_same(name, output, expected)


@dataclass(frozen=True)
class H2OCase:
    name: str

    rows = 5 * 10**7
    data = f"H2O's G1 data (K = {H2O_GROUPS}, ids as int32 codes)"

    @property
    def title(self) -> str:
        return f"{self.name}: {QUESTIONS[self.name].title}"

    def make_input(self, rows: int, folder: Path, keyfold: str) -> Path:
        return write_once(folder / f"h2o-{rows}.h5", lambda path: write_h2o(rows, path))

    def flags(self) -> list[str]:
        question = QUESTIONS[self.name]
        return [*(f"--by=/{key}" for key in question.keys),
                *(f"--values=/{value}" for value in question.values),
                *([f"--with=/{question.partner}"] if question.partner else []),
                *question.flags.split()]

    def scripts(self) -> list[Script]:
        return [Script(peer, f"h2o_{peer}", style, self.name) for peer, style
                in (("duckdb", "mapped"), ("duckdb", "whole"), ("numpy", "whole"))]

    def accept(self, name: str, output: Path, source: Path) -> Check:
        """The first result is checked only by the others' agreeing with it."""
        question = QUESTIONS[self.name]
        expected = read_answers(output, question)
        return lambda name, output: check_same_answers(f"{name} ({self.name})",
                                                       read_answers(output, question), expected)


@dataclass(frozen=True)
class AnalysisCase(Analysis):
    def make_input(self, rows: int, folder: Path, keyfold: str) -> Path:
        return write_once(folder / f"{self.data}-{rows}.h5", lambda path: self.write(rows, path))

    def flags(self) -> list[str]:
        return list(self.words)

    def scripts(self) -> list[Script]:
        return [Script(self.peer, f"analyses_{self.peer}", style, self.name)
                for style in self.styles]

    def accept(self, name: str, output: Path, source: Path) -> Check:
        """The first result is checked only by the others' agreeing with it."""
        with h5py.File(output) as file:
            expected = file[self.result][...]

        def check(name: str, output: Path) -> None:
            with h5py.File(output) as file:
                if not np.allclose(file[self.result], expected, self.tolerance, 0, equal_nan=True):
                    raise Failure(f"{name} gave another {self.title} than keyfold's first run")

        return check


Case = SumCase | H2OCase | AnalysisCase

SUMS = {case.name: case for case in (
    SumCase("runs", "runs of 16", "runs", "--run-length 16"),
    SumCase("gzip", "runs of 16, shuffle and gzip", "runs", "--run-length 16", compressed=True),
    SumCase("few", "1000 unsorted keys", "by", "--keys uniform --sparse --groups 1000"),
    SumCase("many", "4 million unsorted keys", "by", "--keys uniform --sparse --groups 4e6"),
)}
H2O = {name: H2OCase(name) for name in QUESTIONS}
CASES: dict[str, Case] = {**SUMS, **H2O,
                          **{case.name: AnalysisCase(**vars(case)) for case in ANALYSES}}
