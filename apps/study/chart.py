"""Draws the ratios of each Markdown table from keyfold-bench or scripts/compare as a bar chart."""
import argparse
import math
import re
import statistics
import textwrap
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from . import style
from .failure import WrongCall, run_script

RATIO = re.compile(r"(Ratio|Cost)\b")


@dataclass
class Table:
    title: str
    setting: str
    columns: list[str]
    cases: list[str] = field(default_factory=list)
    ratios: dict[str, list[float]] = field(default_factory=dict)

    def add(self, cells: list[str]) -> None:
        if len(cells) != len(self.columns):
            raise ValueError(f"{len(cells)} cells under {len(self.columns)} headings")
        self.cases.append(cells[0])
        for column, cell in zip(self.columns, cells):
            if RATIO.match(column):
                if not 0 <= float(cell) < math.inf:
                    raise ValueError(f"{cell} is not a ratio")
                self.ratios.setdefault(column, []).append(float(cell))


def read_tables(path: Path) -> list[Table]:
    """The text between a `#` heading and the next `##` is the setting of the tables below it."""
    tables: list[Table] = []
    title = setting = ""
    in_table = False
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        cells = [cell.strip() for cell in line.strip("|").split("|")]
        if line.startswith("# "):
            title = setting = ""
        elif line.startswith("##"):
            title = line.lstrip("# ")
        elif not line.startswith("|"):
            setting += "" if title else f" {line}"
        elif not in_table:
            tables.append(Table(title or path.stem, " ".join(setting.split()), cells))
        elif not cells[0].startswith(("**", "--", ":-")):
            try:
                tables[-1].add(cells)
            except ValueError as error:
                raise WrongCall(f"{path}, line {number}: {error}") from None
        in_table = line.startswith("|")
    tables = [table for table in tables if table.ratios]
    if not tables:
        raise WrongCall(f"{path} has no table with a Ratio or Cost column")
    return tables


def axis_label(table: Table) -> str:
    timed = [name.rpartition(", ")[0] for name in table.columns if name.endswith(", ms")]
    if "Cost" in table.ratios and len(timed) == 2:
        return f"time of {timed[1]} over that of {timed[0]} (lower is better)"
    if timed[:1] == ["At that bandwidth"]:
        return "share of the measured memory bandwidth"
    peer = timed[0] if timed and "The best of those" not in timed else "the best peer"
    return f"keyfold against {re.sub('^A ', 'a ', peer)} (higher is better)"


def draw(table: Table, path: Path) -> None:
    series = len(table.ratios)
    height = 0.7 + 0.08 * series + len(table.cases) * (0.14 * series + 0.08)
    figure = style.make_figure(table.title, textwrap.fill(table.setting, 120), height)
    axes = figure.subplots()
    thickness = 0.8 / series
    for index, (column, ratios) in enumerate(table.ratios.items()):
        mean = statistics.geometric_mean(ratios) if min(ratios) > 0 else 0
        name = column.partition(", ")[2]
        name = {"included": "plan included", "reused": "plan reused"}.get(name, name)
        places = [case - 0.4 + (index + 0.5) * thickness for case in range(len(ratios))]
        bars = axes.barh(places, ratios, thickness,
                         label=f"{name}{': ' if name else ''}geometric mean {mean:.2f}")
        axes.bar_label(bars, fmt="%.2f", padding=3, size=7.5,
                       bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.3})
    axes.axvline(1, **style.GUIDE)
    axes.set_yticks(range(len(table.cases)), table.cases)
    axes.tick_params(axis="y", length=0)
    axes.set(xlim=(0, 1.1 * max(1, *chain(*table.ratios.values()))),
             ylim=(len(table.cases) - 0.4, -0.6), xlabel=axis_label(table))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=2, borderaxespad=0, fontsize=8)
    style.save(figure, path)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/chart", description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+", metavar="TABLES.md")
    parser.add_argument("-o", "--output", type=Path, default=Path(), metavar="DIR")
    parser.add_argument("--prefix", default="", help="for the charts' names, such as h200-")
    parser.add_argument("--format", choices=style.FORMATS, default="svg")
    arguments = parser.parse_args()

    tables = [table for path in arguments.tables for table in read_tables(path)]
    arguments.output.mkdir(parents=True, exist_ok=True)
    seen: Counter[str] = Counter()
    for table in tables:
        # The measured bandwidth would give the same chart a new name in every run.
        name = "-".join(re.findall(r"\w+", table.title.lower().partition(", against")[0]))
        seen[name] += 1
        repeat = f"-{seen[name]}" if seen[name] > 1 else ""
        draw(table, arguments.output / f"{arguments.prefix}{name}{repeat}.{arguments.format}")


if __name__ == "__main__":
    run_script("chart", main)
