"""The results as Markdown."""
from .race import Runner, fastest

MIB = 1 << 20
KINDS = {"whole": "scripts that read whole arrays", "tuned": "scripts that map or stream the file"}


def print_table(title: str, columns: list[str], rows: list[list[str]]) -> None:
    print(f"\n## {title}\n")
    for cells in (columns, ["---"] * 2 + ["--:"] * (len(columns) - 2), *rows):
        print("|", " | ".join(cells), "|")


def print_ratios(results: dict[str, list[Runner]], kind: str) -> None:
    rows = []
    for title, runners in results.items():
        if peer := fastest(runners, kind):
            theirs, ours = peer.best.usage, runners[0].best.usage
            rows.append([title, peer.name, f"{theirs.seconds:.2f}", f"{ours.seconds:.2f}",
                         f"{theirs.seconds / ours.seconds:.2f}", f"{theirs.memory / MIB:.0f}",
                         f"{ours.memory / MIB:.0f}"])
    if rows:
        print_table(f"File to file, with {KINDS[kind]}",
                    ["Case", "Fastest peer", "Peer, s", "keyfold, s", "Ratio", "Peer, MiB",
                     "keyfold, MiB"], rows)


def describe(runner: Runner) -> list[str]:
    usage = runner.best.usage
    if not usage.finished:
        return [f"over {usage.seconds:.2f}", "", "", f"over {usage.memory / MIB:.0f}"]
    slowest = max(run.usage.seconds for run in runner.runs)
    return [f"{usage.seconds:.2f}", f"{slowest:.2f}", f"{runner.best.sync_seconds:.2f}",
            f"{usage.memory / MIB:.0f}"]


def print_results(results: dict[str, list[Runner]]) -> None:
    for kind in KINDS:
        print_ratios(results, kind)
    print_table("Every program", ["Case", "Program", "Best, s", "Worst, s", "Sync, s", "MiB"],
                [[title, runner.name, *describe(runner)]
                 for title, runners in results.items() for runner in runners])
    print("\nkeyfold's times include syncing its output; the peers' do not. "
          '"Over" marks a peer that was stopped, being far behind another.')
