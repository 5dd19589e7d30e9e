"""Times keyfold against numpy, polars, DuckDB, flox, anndata or torch from file to file."""
import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from .. import machine
from ..counts import count, show
from ..failure import Failure, WrongCall, run_script
from .cases import CASES, H2O, SUMS, Case
from .race import Entrants, Runner, line_up, race
from .report import print_results

PEERS = ("numpy", "polars", "duckdb", "flox", "anndata")
GPU_PEERS = ("torch",)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/compare", description=__doc__)
    add = parser.add_argument
    add("--python", default=sys.executable, help="a Python with h5py and the peers")
    add("--peers", nargs="*", choices=PEERS + GPU_PEERS,
        help="default: all that it has; none if the list is empty")
    add("--cases", nargs="+", choices=[*CASES, "h2o"], default=list(SUMS),
        help=f"h2o is all the questions of the H2O group-by benchmark; default: {' '.join(SUMS)}")
    add("--rows", type=count,
        help="default 2^28 (4 GiB for each case), 5e7 for H2O (2 GB), "
             "1e8 for the analyses (5 GB), 2e8 entries for pseudobulk")
    add("--ranks", type=count, metavar="N", help="default: --threads, or one for each core")
    add("--threads", type=count, metavar="N",
        help="also run keyfold as one process of N threads, and give the ranks one thread each")
    add("--gpu", action="store_true",
        help="run keyfold as one process beside torch, and leave out the start-up of both")
    add("--repeats", type=count, default=3, help="the best run counts; default 3")
    add("--data", type=Path, metavar="DIR",
        help="write all files here, and keep the inputs for later runs; default: under TMPDIR")
    add("--prepare", action="store_true", help="only write the inputs to --data")
    add("--keyfold", default=machine.PROGRAM, metavar="PROGRAM")
    add("--baseline", metavar="PROGRAM", help="another build of keyfold, to time in the same ways")
    add("--mpirun", default="mpirun", metavar="PROGRAM")
    arguments = parser.parse_args()
    if arguments.prepare and not arguments.data:
        raise WrongCall("--prepare needs --data")
    if arguments.gpu and (arguments.ranks or arguments.threads):
        raise WrongCall("--gpu runs one process, so it takes neither --ranks nor --threads")
    allowed = GPU_PEERS if arguments.gpu else PEERS
    if arguments.peers is None:
        arguments.peers = allowed
    if not set(arguments.peers) <= set(allowed):
        raise WrongCall("--gpu takes no peer but torch, and torch needs --gpu")
    names = [name for given in arguments.cases for name in (H2O if given == "h2o" else [given])]
    arguments.cases = [CASES[name] for name in dict.fromkeys(names)]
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


def version(keyfold: str) -> str:
    return " on ".join(machine.output_of([keyfold, "--version"]).splitlines()[:2])


def describe_programs(entrants: Entrants, versions: dict[str, str]) -> str:
    ours = version(entrants.builds["keyfold"])
    ours += f", as mpirun -n {entrants.launcher[-1]}" if entrants.launcher else ", as one process"
    if entrants.threads:
        ours += f" and as one process with --threads {entrants.threads}"
    if "baseline" in entrants.builds:
        ours += f"; the baseline is {version(entrants.builds['baseline'])}"
    return f"{ours}; {', '.join(f'{module} {number}' for module, number in versions.items())}"


def require_checks(cases: list[Case], entrants: Entrants) -> None:
    for case in cases:
        peers = sorted({script.peer for script in case.scripts()})
        has_rival = len(entrants.builds) > 1 or {*peers} & {*entrants.peers}
        if case not in SUMS.values() and not has_rival:
            raise WrongCall(f"{case.name} is checked by {', '.join(peers)} or a --baseline, "
                            "and there is none of those")


def main() -> None:
    arguments = parse_arguments()
    builds = {"keyfold": machine.find_keyfold(arguments.keyfold)}
    if arguments.baseline:
        builds["baseline"] = machine.find_program(arguments.baseline, "--baseline takes a keyfold")
    environment = dict(os.environ)
    launcher = []
    if not arguments.gpu or shutil.which(arguments.mpirun):
        mpirun = machine.find_program(arguments.mpirun, "give --mpirun")
        environment |= machine.local_mpi_settings(mpirun)
        if not arguments.gpu:
            launcher = [mpirun, "-n", str(arguments.ranks or arguments.threads or machine.cores())]
    python = machine.find_program(arguments.python, "--python takes the path of a Python")
    versions = find_versions(python, arguments.peers)
    entrants = Entrants(builds, launcher, arguments.threads, python,
                        [peer for peer in arguments.peers if peer in versions])
    if not arguments.prepare:
        require_checks(arguments.cases, entrants)
    if arguments.data:
        arguments.data.mkdir(parents=True, exist_ok=True)

    results: dict[str, dict[str, list[Runner]]] = {}  # by data, then by case
    # H2O's questions share one input. The others' are large, and so go as soon as they can.
    with tempfile.TemporaryDirectory(dir=arguments.data) as shared:
        for case in arguments.cases:
            with tempfile.TemporaryDirectory(dir=arguments.data) as scratch:
                rows = arguments.rows or case.rows
                folder = arguments.data or Path(shared if case in H2O.values() else scratch)
                source = case.make_input(rows, folder, builds["keyfold"])
                if arguments.prepare:
                    continue
                output = Path(scratch, "results.h5")
                runners = line_up(case, source, output, entrants)
                race(case, runners, source, output, environment, arguments.repeats,
                     with_start=not arguments.gpu)
                results.setdefault(f"{show(rows)} rows of {case.data}", {})[case.title] = runners

    for index, (data, cases) in enumerate(results.items()):
        print("\n" * (index > 0) + f"# File to file\n\n{machine.processor()}, {machine.cores()} "
              f"cores; {describe_programs(entrants, versions)}.\n{data} in the page cache; "
              f"{'start-up left out' if arguments.gpu else 'whole processes'}, "
              f"the best of {arguments.repeats}, every result checked.")
        print_results(cases)


if __name__ == "__main__":
    run_script("compare", main)
