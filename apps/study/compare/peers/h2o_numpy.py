"""Answers an H2O question with numpy. It sorts, so it is an oracle rather than a rival."""
import sys
from collections.abc import Callable

import numpy as np

from .files import Array, read_columns, write_answers
from .questions import QUESTIONS, Question


def answer(question: Question, columns: dict[str, Array], target: str) -> None:
    order = np.lexsort([columns[key] for key in question.keys])
    columns = {name: column[order] for name, column in columns.items()}
    changes = np.any([np.diff(columns[key]) != 0 for key in question.keys], axis=0)
    starts = np.flatnonzero(np.r_[True, changes])
    rows: Array = np.diff(starts, append=len(order))

    def deviations(values: Array) -> Array:
        return np.asarray(values - np.repeat(operators["mean"](values), rows))

    def comoments(x: Array, y: Array) -> Array:
        return operators["sum"](deviations(x) * deviations(y))

    def correlation(x: Array) -> Array:
        y = columns[str(question.partner)]
        return np.asarray(comoments(x, y) / np.sqrt(comoments(x, x) * comoments(y, y)))

    def at_places(values: Array, *places: Array) -> Array:
        """For each group, the values at these places of its ascending order."""
        ascending = values[np.lexsort([values, np.repeat(starts, rows)])]
        return np.stack([ascending[starts + place] for place in places], axis=1)

    operators: dict[str, Callable[[Array], Array]] = {
        "sum": lambda values: np.add.reduceat(values, starts),
        "mean": lambda values: np.add.reduceat(values, starts) / rows,
        "min": lambda values: np.minimum.reduceat(values, starts),
        "max": lambda values: np.maximum.reduceat(values, starts),
        "std": lambda values: np.asarray(np.sqrt(comoments(values, values) / (rows - 1))),
        "median": lambda values: np.asarray(at_places(values, (rows - 1) // 2, rows // 2).mean(1)),
        "top2": lambda values: at_places(values, rows - 1, rows - 2),
        "corr": correlation,
    }

    def results(dataset: str) -> Array:
        operator, _, name = dataset.partition("/")
        return rows if dataset == "rows" else operators[operator](columns[name])

    write_answers(target, {key: columns[key][starts] for key in question.keys},
                  {name: asked.from_results(results) for name, asked in question.answers.items()})


if __name__ == "__main__":
    style, number, source, target = sys.argv[1:]
    question = QUESTIONS[number]
    answer(question, read_columns(source, style, question.columns), target)
