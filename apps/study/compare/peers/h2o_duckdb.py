"""Answers an H2O question with DuckDB, on all cores. As in the benchmark, groups are not sorted."""
import sys

import duckdb
import numpy as np

from .files import read_columns, write_answers
from .questions import QUESTIONS

if __name__ == "__main__":
    style, number, source, target = sys.argv[1:]
    question = QUESTIONS[number]
    rows = read_columns(source, style, question.columns)  # found by name
    keys = ", ".join(question.keys)
    answers = ", ".join(f"{answer.sql} AS {name}" for name, answer in question.answers.items())
    found = duckdb.execute(f"SELECT {keys}, {answers} FROM rows GROUP BY {keys}").fetchnumpy()
    write_answers(target, {key: found[key] for key in question.keys},
                  {name: found[name].filled(np.nan) if hasattr(found[name], "mask")
                   else found[name] for name in question.answers})
