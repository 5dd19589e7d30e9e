"""Times keyfold against numpy, polars and DuckDB from HDF5 file to HDF5 file, on all cores."""
import argparse
import os
import sys
import tempfile
from pathlib import Path

from .. import machine
from ..counts import count, show
from ..failure import Failure, WrongCall, run_script
from .data import CASES, make_input
from .race import line_up, race
from .report import print_results

PEERS = ("numpy", "polars", "duckdb")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/compare", description=__doc__)
    add = parser.add_argument
    add("--python", default=sys.executable, help="a Python with h5py and the peers")
    add("--peers", nargs="+", choices=PEERS, default=PEERS, help="default: all that it has")
    add("--cases", nargs="+", choices=CASES, default=list(CASES), help="default: all")
    add("--rows", type=count, default=2**28, help="default 2^28: 4 GiB for each case")
    add("--repeats", type=count, default=3, help="the best run counts; default 3")
    add("--data", type=Path, metavar="DIR",
        help="keep the inputs here for later runs; by default they are temporary, under TMPDIR")
    add("--prepare", action="store_true", help="only write the inputs to --data")
    add("--keyfold", default=machine.PROGRAM, metavar="PROGRAM")
    add("--mpirun", default="mpirun", metavar="PROGRAM")
    arguments = parser.parse_args()
    if arguments.prepare and not arguments.data:
        raise WrongCall("--prepare needs --data")
    return arguments


def find_versions(python: str, peers: list[str]) -> dict[str, str]:
    """Also brings the peers' code into the page cache."""
    versions = {}
    for module in ("h5py", *peers):
        try:
            versions[module] = machine.output_of(
                [python, "-c", f"import {module}; print({module}.__version__)"]).strip()
        except Failure:
            if module == "h5py":
                raise WrongCall(f"{python} cannot import h5py") from None
            print(f"compare: warning: {python} cannot import {module}, so it is left out",
                  file=sys.stderr)
    return versions


def main() -> None:
    arguments = parse_arguments()
    keyfold = machine.find_keyfold(arguments.keyfold)
    mpirun = machine.find_program(arguments.mpirun, "give --mpirun")
    python = machine.find_program(arguments.python, "--python takes the path of a Python")
    versions = find_versions(python, arguments.peers)
    peers = [peer for peer in PEERS if peer in versions]
    cores = machine.cores()
    environment = os.environ | machine.local_mpi_settings(mpirun)
    if arguments.data:
        arguments.data.mkdir(parents=True, exist_ok=True)

    results = {}
    for name in arguments.cases:
        with tempfile.TemporaryDirectory(dir=arguments.data) as scratch:
            source = make_input(name, arguments.rows, arguments.data or Path(scratch), keyfold)
            if arguments.prepare:
                continue
            output = Path(scratch, "sums.h5")
            runners = line_up(CASES[name], source, output, [mpirun, "-n", str(cores), keyfold],
                              python, peers)
            race(runners, source, output, environment, arguments.repeats)
            results[CASES[name].title] = runners

    if results:
        ours = machine.output_of([keyfold, "--version"]).splitlines()[:2]
        theirs = [f"{module} {version}" for module, version in versions.items()]
        print(f"# File to file\n\n{machine.processor()}, {cores} cores; "
              f"{' on '.join(ours)}; {', '.join(theirs)}.\n"
              f"{show(arguments.rows)} rows of int64 keys and doubles in the page cache; "
              f"whole processes, the best of {arguments.repeats}, every result checked.")
        print_results(results)


if __name__ == "__main__":
    run_script("compare", main)
