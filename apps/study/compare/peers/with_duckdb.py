"""Sums by key with DuckDB, which scans the arrays in place."""
import sys

import duckdb

from .files import read, write

if __name__ == "__main__":
    style, _, source, target = sys.argv[1:]
    keys, values = read(source, style)
    rows = {"key": keys, "value": values}  # the query finds it by name
    query = duckdb.sql("SELECT key, sum(value) AS sum FROM rows GROUP BY key ORDER BY key")
    sums = query.fetchnumpy()
    write(target, sums["key"], sums["sum"])
