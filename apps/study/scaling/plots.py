"""A study's plots."""
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullLocator, PercentFormatter

from .. import style
from ..counts import show
from .description import Study
from .results import Row

Series = list[list[Row]]


def size_of(study: Study, size: int) -> str:
    return f"{show(size)} rows{' a core' if study.scaling == 'weak' else ''}"


def name_of(study: Study, row: Row) -> str:
    parts = [row["job"]]
    if len(study.sizes) > 1:
        parts.append(size_of(study, row["size"]))
    if len(study.threads) > 1 and len(study.ranks) > 1:
        parts.append(f"threads: {row['threads']}")
    return ", ".join(parts)


def begin(study: Study, series: Series, title: str, note: str, height: float) -> Figure:
    rows = [row for line in series for row in line]
    machines = sorted({f"{row['processor']}; {row['back_end']}" for row in rows})
    size = f", {size_of(study, study.sizes[0])}" if len(study.sizes) == 1 else ""
    return style.make_figure(f"{study.scaling.capitalize()} scaling{size}: {title}",
                             "\n".join([*machines, note]), height)


def mark_doublings(axes: style.Axes, label: str, values: set[int]) -> None:
    axes.set_xscale("log", base=2)
    ticks = sorted(values)[::-1][::1 + len(values) // 9]
    axes.set_xticks(ticks, map(str, ticks))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel(label)


def column(rows: list[Row], name: str) -> list[float]:
    return [row[name] for row in rows]


def draw_phases(study: Study, series: Series, path: Path) -> None:
    rows = [row for line in series for row in line]
    figure = begin(study, series, "time by phase", "The ranks' mean in the median of "
                   f"{study.repeats} runs; whiskers span the runs' totals.", 0.9 + 0.24 * len(rows))
    axes = figure.subplots()
    places = [place + 0.5 * gap for gap, line in enumerate(series)
              for place, row in enumerate(rows) if row in line]
    ends = [0.0] * len(rows)
    for name in rows[0]:
        if name.endswith("_seconds"):
            axes.barh(places, column(rows, name), left=ends, label=name.removesuffix("_seconds"))
            ends = [end + row[name] for end, row in zip(ends, rows)]
    axes.hlines(places, column(rows, "fastest"), column(rows, "slowest"), "black", linewidth=1)
    axes.set_yticks(places, [f"{name_of(study, row)}, {row['ranks']} × {row['threads']}"
                             for row in rows])
    axes.set(xlabel="seconds", ylabel="job, ranks × threads", ylim=(places[-1] + 0.6, -0.6),
             xlim=(0, 1.03 * max(column(rows, "slowest"))))
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncol=9, fontsize=8, handlelength=1,
                columnspacing=1, handletextpad=0.4, borderaxespad=0)
    style.save(figure, path)


def draw_speed_up(study: Study, series: Series, path: Path) -> None:
    figure = begin(study, series, "speed-up and efficiency",
                   f"Rows a second in the median of {study.repeats} runs, start-up included.", 2.8)
    speed_up, efficiency = figure.subplots(1, 2)
    for line in series:
        speed_up.plot(column(line, "cores"), column(line, "speed_up"), "o-",
                      label=name_of(study, line[0]))
        efficiency.plot(column(line, "cores"), column(line, "efficiency"), "o-")
    ideal = dict(sorted((row["cores"], row["ideal_speed_up"]) for line in series for row in line))
    speed_up.plot(list(ideal), list(ideal.values()), label="ideal", **style.GUIDE)
    efficiency.axhline(1, **style.GUIDE)
    for axes in (speed_up, efficiency):
        mark_doublings(axes, "cores", set(ideal))
    speed_up.set_yscale("log", base=2)
    speed_up.yaxis.set_major_formatter("{x:g}")
    if max(ideal.values()) <= 4:
        speed_up.set_yticks([1.25, 1.5, 1.75], ["1.25", "1.5", "1.75"], minor=True)
    speed_up.set_ylabel("speed-up")
    speed_up.legend(fontsize=8)
    efficiency.yaxis.set_major_formatter(PercentFormatter(1))
    efficiency.set(ylabel="efficiency", ylim=(0, 1.05 * efficiency.get_ylim()[1]))
    style.save(figure, path)


def draw_traffic(study: Study, series: Series, models: Series, path: Path) -> None:
    note = "Points are counted" + ("; dotted lines are a model, not a measurement."
                                   if any(models) else ".")
    figure = begin(study, series, "what the busiest rank needs", note, 5.4)
    panels = {"steps": "steps in the longest chain of messages", "messages": "messages sent",
              "bytes_sent": "bytes sent", "peak_memory_bytes": "peak memory, bytes"}
    jobs = [job.name for job in study.jobs]
    for axes, (name, title) in zip(figure.subplots(2, 2).flat, panels.items()):
        for line, model in zip(series, models):
            # Nested rings, since the sizes should lie on top of each other.
            size = study.sizes.index(line[0]["size"])
            colour = style.COLOURS[jobs.index(line[0]["job"]) % len(style.COLOURS)]
            axes.plot(column(line, "ranks"), column(line, name), "o-", color=colour, linewidth=1,
                      markersize=3 + 4 * size, markerfacecolor="none" if size else colour,
                      label=name_of(study, line[0]))
            if model and name in model[0]:
                ahead = [line[-1], *model]
                axes.plot(column(ahead, "ranks"), column(ahead, name), ":", color=colour)
        drawn = [row for line in series + models for row in line if name in row]
        mark_doublings(axes, "ranks", {row["ranks"] for row in drawn})
        if name == "peak_memory_bytes":
            axes.set_ylim(0, 1.15 * max(column(drawn, name)))
            axes.legend(fontsize=7.5, loc="lower right")
        elif any(column(drawn, name)):
            axes.set_yscale("log", nonpositive="mask")
        axes.yaxis.set_major_formatter(EngFormatter())
        axes.yaxis.set_minor_formatter("")
        axes.grid(color="#eeeeee")
        axes.set_title(title)
    style.save(figure, path)
