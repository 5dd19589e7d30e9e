"""Sums by key with polars, which takes the arrays without a copy."""
import sys

import polars as pl

from .files import read, write

if __name__ == "__main__":
    style, grouping, source, target = sys.argv[1:]
    keys, values = read(source, style)
    rows = pl.LazyFrame({"key": keys, "value": values})
    if grouping == "runs":
        query = rows.set_sorted("key").group_by("key", maintain_order=True).sum()
    else:
        query = rows.group_by("key").sum().sort("key")
    sums = query.collect(engine="streaming")
    write(target, sums["key"].to_numpy(), sums["value"].to_numpy())
