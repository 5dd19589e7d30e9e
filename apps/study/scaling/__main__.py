"""Runs a scaling study from its description, and writes CSV, JSON and plots."""
import argparse
import shlex
import sys
from pathlib import Path

from .. import machine, style
from ..failure import WrongCall, run_script
from . import plots, results, scripts
from .description import Study, load
from .model import project

COPY = "description.toml"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/study", description=__doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("description", type=Path, nargs="?", metavar="STUDY.toml")
    what.add_argument("--plot", type=Path, metavar="DIR", help="run nothing; report on this folder")
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="DIR",
        help="for the data and the results; default build/studies/STUDY")
    add("--batch", action="store_true", help="run nothing; write scripts for sbatch")
    add("--force", action="store_true", help="replace an earlier study in that folder")
    add("--format", choices=style.FORMATS, default="svg")
    add("--keyfold", default=machine.PROGRAM, metavar="PROGRAM")
    arguments = parser.parse_args()
    if arguments.plot and (arguments.output or arguments.batch):
        raise WrongCall("--plot takes neither -o nor --batch")
    return arguments


def report(study: Study, output: Path, suffix: str) -> None:
    rows = results.gather(study, output)
    series = results.split_into_series(study, rows)
    models = [project(line, study.model) if study.model else [] for line in series]
    model = [row for line in models for row in line]
    results.write_csv(rows, output / "results.csv")
    if model:
        results.write_csv(model, output / "model.csv")
    results.write_json(study, rows, model, output / "results.json")
    if study.measure == "time":
        plots.draw_phases(study, series, output / f"phases.{suffix}")
        plots.draw_speed_up(study, series, output / f"speed-up.{suffix}")
    else:
        plots.draw_traffic(study, series, models, output / f"traffic.{suffix}")


def clear(output: Path, force: bool) -> None:
    """Leaves no earlier result that could pass for a new one."""
    if not output.is_dir() or not any(output.iterdir()):
        return
    if not (output / COPY).exists():
        raise WrongCall(f"{output} is not empty, and holds no study")
    if not force:
        raise WrongCall(f"{output} holds a study; --plot reports on it, and --force replaces it")
    plotted = [f"{name}.{suffix}" for name in ("phases", "speed-up", "traffic")
               for suffix in style.FORMATS]
    for name in ("results.csv", "results.json", "model.csv", "submit.sh", *plotted):
        (output / name).unlink(missing_ok=True)


def main() -> None:
    arguments = parse_arguments()
    if arguments.plot:
        report(load(arguments.plot / COPY), arguments.plot, arguments.format)
        return

    study = load(arguments.description)
    output = arguments.output or machine.ROOT / "build/studies" / arguments.description.stem
    keyfold = machine.find_keyfold(arguments.keyfold)
    if not arguments.batch and not study.launcher.setup:
        machine.find_program(study.launcher.program, "it is the description's launcher.program")
    scripts.rehearse(study, keyfold, arguments.description)
    clear(output, arguments.force)
    output.mkdir(parents=True, exist_ok=True)
    scripts.write_scripts(study, output, keyfold)
    (output / COPY).write_bytes(arguments.description.read_bytes())
    if arguments.batch:
        print(f"Run {shlex.quote(str(scripts.write_submit(study, output)))}, and afterwards "
              f"scripts/study --plot {shlex.quote(str(output))}")
        return

    most = study.ranks[-1] * study.threads[-1]
    if study.launcher.local and study.measure == "time" and most > machine.cores():
        print(f"study: warning: times for {most} cores mean little on a machine with "
              f"{machine.cores()}", file=sys.stderr)
    for point in study.points():
        scripts.run_here(point, output)
    report(study, output, arguments.format)


if __name__ == "__main__":
    run_script("study", main)
