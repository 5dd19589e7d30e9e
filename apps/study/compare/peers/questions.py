"""Questions of the H2O group-by benchmark (github.com/duckdblabs/db-benchmark), by its numbers.

A new one takes an entry here, and a line in h2o_numpy.py for each operator that is not there yet.
"""
from collections.abc import Callable
from dataclasses import dataclass

from .files import Array

Results = Callable[[str], Array]  # gives a dataset of the command's output, such as sum/v1


@dataclass(frozen=True)
class Answer:
    """One column of what is asked for."""
    sql: str
    from_results: Callable[[Results], Array]


@dataclass(frozen=True)
class Question:
    title: str
    keys: list[str]
    values: list[str]
    flags: str  # the command's, beside a --by for each key and a --values for each value
    answers: dict[str, Answer]
    partner: str | None = None  # for --with

    @property
    def columns(self) -> list[str]:
        return self.keys + self.values + ([self.partner] if self.partner else [])


def result(sql: str, dataset: str) -> Answer:
    return Answer(sql, lambda results: results(dataset))


def total(column: str) -> Answer:
    """DuckDB's sums of integers have 128 bits, which numpy would get as floats."""
    return result(f"sum({column})::{'DOUBLE' if column == 'v3' else 'BIGINT'}", f"sum/{column}")


def mean(column: str) -> Answer:
    return result(f"avg({column})", f"mean/{column}")


def largest(column: str, place: int) -> Answer:
    return Answer(f"max({column}, 2)[{place + 1}]",
                  lambda results: results(f"top2/{column}")[:, place])


VALUES = ["v1", "v2", "v3"]

# The command cannot subtract or square results, so the check does that for it in 7 and 9.
QUESTIONS = {
    "q1": Question("sum v1 by id1", ["id1"], ["v1"], "--op sum", {"v1": total("v1")}),
    "q2": Question("sum v1 by id1, id2", ["id1", "id2"], ["v1"], "--op sum", {"v1": total("v1")}),
    "q3": Question("sum v1, mean v3 by id3", ["id3"], ["v1", "v3"], "--op v1=sum --op v3=mean",
                   {"v1": total("v1"), "v3": mean("v3")}),
    "q4": Question("mean v1 to v3 by id4", ["id4"], VALUES, "--op mean",
                   {column: mean(column) for column in VALUES}),
    "q5": Question("sum v1 to v3 by id6", ["id6"], VALUES, "--op sum",
                   {column: total(column) for column in VALUES}),
    "q6": Question("median, sd v3 by id4, id5", ["id4", "id5"], ["v3"], "--op median,std --ddof 1",
                   {"median_v3": result("median(v3)", "median/v3"),
                    "sd_v3": result("stddev(v3)", "std/v3")}),
    "q7": Question("max v1 - min v2 by id3", ["id3"], ["v1", "v2"], "--op v1=max --op v2=min",
                   {"spread": Answer("max(v1) - min(v2)",
                                     lambda results: results("max/v1") - results("min/v2"))}),
    "q8": Question("largest two v3 by id6", ["id6"], ["v3"], "--op top2",
                   {"largest": largest("v3", 0), "runner_up": largest("v3", 1)}),
    "q9": Question("squared correlation of v1, v2 by id2, id4", ["id2", "id4"], ["v1"], "--op corr",
                   {"r2": Answer("pow(corr(v1, v2), 2)", lambda results: results("corr/v1") ** 2)},
                   partner="v2"),
    "q10": Question("sum v3, count by id1 to id6", [f"id{n}" for n in range(1, 7)], ["v3"],
                    "--op sum", {"v3": total("v3"), "size": result("count(*)", "rows")}),
}
