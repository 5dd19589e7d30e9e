#!/usr/bin/env python3
"""Runs clang-tidy on sources in parallel, once each, whether or not the build compiles them."""
import argparse
import hashlib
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
UNIT_MEMBER = re.compile(r'^#include "(.*)"', re.MULTILINE)


def read_commands(build: Path) -> dict[Path, dict[str, str]]:
    """One command for each source: clang-tidy would check it again for every further one."""
    entries = json.loads((build / "compile_commands.json").read_text())
    return {Path(entry["file"]).resolve(): entry for entry in reversed(entries)}


def units_of_sources(commands: dict[Path, dict[str, str]]) -> dict[Path, Path]:
    """Sources that the build compiles together are checked together, in the largest such unit."""
    units = [unit for unit in commands if unit.parent.name == "Unity"]
    members = {unit: UNIT_MEMBER.findall(unit.read_text()) for unit in units}
    return {Path(member).resolve(): unit
            for unit in sorted(units, key=lambda unit: len(members[unit]))
            for member in members[unit]}


def all_include_flags(commands: dict[Path, dict[str, str]]) -> list[str]:
    words = [word for entry in commands.values()
             for word in shlex.split(entry["command"].replace(" -isystem ", " -isystem"))]
    return sorted({word for word in words if word.startswith(("-I", "-isystem"))})


def without_copies(sources: list[Path], commands: dict[Path, dict[str, str]]) -> list[Path]:
    """Leaves out a source that the build does not compile, if one that it does is the same."""
    compiled = {source.read_bytes() for source in sources if source.resolve() in commands}
    return [source for source in sources
            if source.resolve() in commands or source.read_bytes() not in compiled]


def needs_cuda(source: Path) -> bool:
    return source.suffix == ".cu" or CUDA_INCLUDE.search(source.read_text()) is not None


def output_of(command: list[str], folder: str = ".") -> str:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


def fingerprint(entry: dict[str, str]) -> str:
    """A digest of all that clang-tidy's verdict depends on, the same in every checkout."""
    command = shlex.split(entry["command"])
    output = command.index("-o")
    del command[output:output + 2]
    make_rule = output_of([*command, "-M"], entry["directory"])
    inputs = shlex.split(make_rule.replace("\\\n", " "))[1:]

    settings = output_of(["clang-tidy", "--version"])
    settings += output_of(["clang-tidy", "--dump-config", entry["file"], "--"])
    digest = hashlib.sha256(repr([settings, command, inputs]).replace(str(Path.cwd()), "").encode())
    for name in [__file__, *inputs]:
        digest.update(hashlib.sha256(Path(entry["directory"], name).read_bytes()).digest())
    return digest.hexdigest()


def tidy(source: Path, database: str, flags: list[str]) -> tuple[bool, str]:
    """Returns whether the source is clean, and a report."""
    start = time.monotonic()
    # The build's flags are meant for another compiler.
    extra = [f"--extra-arg={flag}" for flag in ["-Wno-unknown-warning-option", *flags]]
    run = subprocess.run(["clang-tidy", "--quiet", "-p", database, *extra, str(source)],
                         capture_output=True, text=True, errors="replace")
    report = f"{time.monotonic() - start:6.1f} s  {source}"
    if run.returncode != 0:
        report += f"\n{run.stdout}{run.stderr}"
    return run.returncode == 0, report


def tidy_if_changed(source: Path, database: str, entry: dict[str, str],
                    cache: Path) -> tuple[bool, str]:
    try:
        known_clean = cache / fingerprint(entry)
    except subprocess.CalledProcessError:
        return tidy(source, database, [])  # which says what is wrong
    if known_clean.exists():
        return True, f"  cached  {source}"
    passed, report = tidy(source, database, [])
    # The source may have been edited meanwhile.
    if passed and known_clean.name == fingerprint(entry):
        cache.mkdir(parents=True, exist_ok=True)
        known_clean.touch()
    return passed, report


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--cache", type=Path, required=True, help="where clean results are kept")
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()

    commands = read_commands(arguments.build)
    units = units_of_sources(commands)
    sources = dict.fromkeys(units.get(source.resolve(), source)
                            for source in without_copies(arguments.sources, commands))
    clean = True
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(arguments.jobs) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(list(commands.values())))
        runs = []
        # Units take longest, and one that came last would leave the other cores idle.
        for source in sorted(sources, key=lambda source: source.parent.name != "Unity"):
            if entry := commands.get(source.resolve()):
                runs.append(pool.submit(tidy_if_changed, source, database, entry, arguments.cache))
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
