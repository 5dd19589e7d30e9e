#!/usr/bin/env python3
"""Runs clang-tidy on sources in parallel, once each, whether or not the build compiles them."""
import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

CUDA_INCLUDE = re.compile(r"^#\s*include\s*<(cub/|cuda)", re.MULTILINE)


def read_commands(build: Path) -> dict[Path, dict[str, str]]:
    """One command for each source: clang-tidy would check it again for every further one."""
    entries = json.loads((build / "compile_commands.json").read_text())
    return {Path(entry["file"]).resolve(): entry for entry in reversed(entries)}


def all_include_flags(commands: dict[Path, dict[str, str]]) -> list[str]:
    words = [word for entry in commands.values()
             for word in shlex.split(entry["command"].replace(" -isystem ", " -isystem"))]
    return sorted({word for word in words if word.startswith(("-I", "-isystem"))})


def needs_cuda(source: Path) -> bool:
    return source.suffix == ".cu" or CUDA_INCLUDE.search(source.read_text()) is not None


def tidy(source: Path, database: str, flags: list[str]) -> tuple[bool, str]:
    """Returns whether the source is clean, and a report."""
    start = time.monotonic()
    # Compiler warnings are the build's business, and its flags are meant for another compiler.
    extra = [f"--extra-arg={flag}" for flag in ["-w", *flags]]
    run = subprocess.run(["clang-tidy", "--quiet", "-p", database, *extra, str(source)],
                         capture_output=True, text=True, errors="replace")
    report = f"{time.monotonic() - start:6.1f} s  {source}"
    if run.returncode != 0:
        report += f"\n{run.stdout}{run.stderr}"
    return run.returncode == 0, report


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()

    commands = read_commands(arguments.build)
    clean = True
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(arguments.jobs) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(list(commands.values())))
        runs = []
        for source in arguments.sources:
            if source.resolve() in commands:
                runs.append(pool.submit(tidy, source, database, []))
            elif needs_cuda(source):
                print(f" skipped  {source}, which needs the CUDA toolkit", flush=True)
            else:
                # clang-tidy borrows the nearest source's command, which may lack include folders.
                runs.append(pool.submit(tidy, source, database, all_include_flags(commands)))
        for run in as_completed(runs):
            passed, report = run.result()
            print(report, flush=True)
            clean &= passed
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
