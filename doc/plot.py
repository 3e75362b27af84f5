#!/usr/bin/env python3
"""Print the results of doc/measure.sh as Markdown tables of medians with their ranges."""

import argparse
import json
import math
import statistics
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any, TypeVar

Row = dict[str, Any]
Key = TypeVar("Key")

# Targets of runs with changed settings, for which pexch-bench prints none.
SMALL_SHM_TARGET = 0.9
AUTO_LIMIT = 1.15
# Equal ways scatter around 1, so a loss starts below this.
LOSS = 0.95

UNKNOWN, KNOWN, PLANS, REPLAYS = "Unknown sizes", "Known sizes", "Plans", "Replays"
SOLVES, FORWARDS = "A whole solver", "Forwards"
COLLECTIVES, COLLECTIVES_NO_SHM = "Collectives", "Collectives with PEXCH_SHM=off"
DROPIN, DROPIN_TCP, OTHERS = "The drop-in", "The drop-in over TCP", "Other figures"
# In the order of printing, each with the heading of its first column.
TABLES = {
    SOLVES: "rows a rank",
    UNKNOWN: "size",
    KNOWN: "size",
    PLANS: "plan",
    FORWARDS: "entries",
    REPLAYS: "pattern",
    COLLECTIVES: "size",
    COLLECTIVES_NO_SHM: "size",
    DROPIN: "size",
    DROPIN_TCP: "size",
    OTHERS: "figure",
}
ONE_NODE, NO_SHM, TCP = "one node", "PEXCH_SHM=off", "TCP"
EXPERT = "expert over pexch"
ROUTES = {"-no-shm": NO_SHM, "-small-shm": "shared memory full", "-tcp": TCP}


@dataclass
class Figure:
    """One cell of a table, with a value from each run. A row that is a number is a size."""

    table: str
    row: int | str
    column: str
    values: list[float] = field(default_factory=list)
    target: float | None = None
    is_ratio: bool = False  # plain MPI's time over pexch's
    is_cost: bool = False  # the target is a limit from above
    for_any_mpi: bool = False  # otherwise the target is for MPICH

    def median(self) -> float:
        return statistics.median(self.values)

    def key(self) -> tuple[str, int | str, str]:
        return self.table, self.row, self.column

    def is_held_to_target(self, library: str) -> bool:
        return self.target is not None and (self.for_any_mpi or "MPICH" in library)

    def meets_target(self) -> bool:
        if self.target is None:
            return True
        return self.median() <= self.target if self.is_cost else self.median() >= self.target

    def verdict(self) -> str:
        return f"{self} {'met' if self.meets_target() else 'MISSED'}"

    def __str__(self) -> str:
        low, high = number(min(self.values)), number(max(self.values))
        return number(self.median()) + ("" if low == high else f" ({low}–{high})")


def number(value: float) -> str:
    return f"{value:,.{2 if value < 9.995 else 1 if value < 99.95 else 0}f}"


def row_name(row: float | str) -> str:
    if isinstance(row, str):
        return row
    power = min(int(math.log2(max(row, 1))) // 10, 3)
    return f"{row / 1024**power:g} {['B', 'KiB', 'MiB', 'GiB'][power]}"


def grouped(figures: Iterable[Figure], key: Callable[[Figure], Key]) -> dict[Key, list[Figure]]:
    groups: dict[Key, list[Figure]] = {}
    for figure in figures:
        groups.setdefault(key(figure), []).append(figure)
    return groups


# ---- The figures of one run ----


def route(name: str) -> str:
    """How the messages travel in the benchmark of this name."""
    return next((ROUTES[suffix] for suffix in ROUTES if name.endswith(suffix)), ONE_NODE)


def ratio(
    table: str, row: int | str, column: str, cells: Row, prefix: str = "", for_any_mpi: bool = False
) -> Figure:
    value, target = cells[prefix + "ratio"], cells[prefix + "target"]
    return Figure(table, row, column, [value], target, is_ratio=True, for_any_mpi=for_any_mpi)


def cost(row: str, value: float, limit: float | None = None, for_any_mpi: bool = False) -> Figure:
    return Figure(OTHERS, row, "value", [value], limit, is_cost=True, for_any_mpi=for_any_mpi)


def solve_figures(name: str, result: Row) -> Iterator[Figure]:
    for row in result["solves"]:
        case = f"{row['rows_a_rank']:,}"
        yield ratio(SOLVES, case, route(name), row, for_any_mpi=True)
        if route(name) == ONE_NODE:
            time = min(row["pexch_us"], row["pexch_overlapped_us"]) / row["iterations"]
            yield Figure(SOLVES, case, "pexch, µs an iteration", [time])


def exchange_figures(name: str, result: Row) -> Iterator[Figure]:
    for row in result["sizes"]:
        size = row["bytes"]
        if name == "exchange-small-shm":
            row["target"] = SMALL_SHM_TARGET
        if name == "exchange":
            yield Figure(UNKNOWN, size, "pexch, µs", [row["pexch_us"]])
        yield ratio(UNKNOWN, size, route(name), row)
        if name == "exchange":
            yield ratio(UNKNOWN, size, "in place", row, "in_place_")


def known_figures(name: str, result: Row) -> Iterator[Figure]:
    for row in result["sizes"]:
        size = row["bytes"]
        if route(name) != ONE_NODE:
            yield ratio(KNOWN, size, route(name), row, for_any_mpi=True)
            continue
        yield Figure(KNOWN, size, "pexch, µs", [row["pexch_us"]])
        yield ratio(KNOWN, size, ONE_NODE, row, for_any_mpi=True)
        bare, target = [row["bare_ratio"]], row["bare_target"]
        yield Figure(KNOWN, size, "bare over pexch", bare, target, for_any_mpi=True)


def ghost_figures(name: str, layout: str, row: Row) -> Iterator[Figure]:
    case = f"{row['ghosts']:,} {layout}"
    over_mpi = route(name) != ONE_NODE
    is_long_copy = layout == "contiguous" and row["ghosts"] == 262144
    yield ratio(PLANS, case, route(name), row, for_any_mpi=over_mpi or is_long_copy)
    yield ratio(FORWARDS, case, route(name), row, "forward_", for_any_mpi=True)
    if not over_mpi:
        yield from time_figures(case, row)
        label = f"{case}: a forward over an update"
        yield cost(label, row["factor"], row["limit"], for_any_mpi=True)


def time_figures(case: str, row: Row) -> Iterator[Figure]:
    yield Figure(PLANS, case, "pexch, µs", [row["pexch_us"]])
    if "petsc_us" in row:
        yield Figure(PLANS, case, "PETSc over pexch", [row["petsc_us"] / row["pexch_us"]])


def halo_figures(name: str, result: Row) -> Iterator[Figure]:
    for layout in "contiguous", "scattered":
        for row in result.get(layout, []):
            yield from ghost_figures(name, layout, row)
    for row in result.get("blocks", []):
        case = f"{row['side']}³ block, width {row['width']}"
        yield ratio(PLANS, case, ONE_NODE, row)
        yield ratio(PLANS, case, EXPERT, row, "expert_", for_any_mpi=row["side"] == 16)
        yield from time_figures(case, row)
    for row in result.get("building", []):
        case = f"building a plan, {row['plan']}: time for ten times the {row['ghosts']:,} ghosts"
        yield cost(case, row["factor"], row["limit"])


def array_figures(name: str, result: Row) -> Iterator[Figure]:
    cases = {
        "staggered": "staggered {}³ block",
        "shared": "shared nodes of {}³",
        "deposit": "deposits on {}³",
        "transpose": "transpose of {}³",
    }
    for row in result["sides"]:
        case = cases[result["command"]].format(row["side"])
        if name.endswith("-no-shm"):
            yield ratio(PLANS, case, NO_SHM, row, for_any_mpi=True)
            continue
        yield Figure(PLANS, case, "pexch, µs", [row["pexch_us"]])
        yield ratio(PLANS, case, ONE_NODE, row)
        if "factor" in row:
            yield cost(f"{case}: time with reordered axes over without", row["factor"], row["limit"])


def dropin_figures(name: str, result: Row) -> Iterator[Figure]:
    table = DROPIN if name == "dropin" else DROPIN_TCP
    for row in result["calls"]:
        yield ratio(table, row["bytes"], row["call"], row, for_any_mpi=row["target"] == 0.9)


def replay_figures(name: str, result: Row) -> Iterator[Figure]:
    pattern = Path(result["file"]).stem
    if "auto_over_best" in result:
        case = f"{pattern} as 4 nodes: auto over the best forced algorithm"
        yield cost(case, result["auto_over_best"], AUTO_LIMIT)
        return
    yield Figure(REPLAYS, pattern, "pexch, ms", [result["ways"][0]["total_ms"]])
    yield ratio(REPLAYS, pattern, ONE_NODE, result, for_any_mpi=name == "replay-crowded")


def collective_figures(name: str, result: Row) -> Iterator[Figure]:
    no_shm = name.endswith("-no-shm")
    for row in result["collectives"]:
        table, call = COLLECTIVES_NO_SHM if no_shm else COLLECTIVES, row["collective"]
        yield ratio(table, row["bytes"], call, row, for_any_mpi=no_shm and call == "allreduce")
    for row in [] if no_shm else result.get("sum_exact", []):
        case = f"exact sum over a plain loop, {row['magnitudes']} magnitudes"
        yield cost(case, row["factor"], row["limit"])


def matrix_figures(_: str, result: Row) -> Iterator[Figure]:
    matrix = Path(result["file"]).stem
    for row in result["products"]:
        case = f"{matrix}: a product with its halo over one without"
        yield cost(case, row["overlapped_us"] / row["no_halo_us"])
    case = f"{matrix}: bytes that the allgather of changes saves, %"
    yield Figure(OTHERS, case, "value", [result["saved_percent"]])


READERS: dict[str, Callable[[str, Row], Iterator[Figure]]] = {
    "solve": solve_figures,
    "exchange": exchange_figures,
    "known": known_figures,
    "halo": halo_figures,
    "staggered": array_figures,
    "deposit": array_figures,
    "shared": array_figures,
    "transpose": array_figures,
    "dropin": dropin_figures,
    "replay": replay_figures,
    "collectives": collective_figures,
    "spmv": matrix_figures,
}


def load(folder: Path) -> tuple[list[Figure], str]:
    """Returns the figures of all runs in the folder, and the name of their MPI."""
    figures: dict[tuple[str, int | str, str], Figure] = {}
    libraries = set()
    for path in sorted(folder.glob("*.*.json"), key=lambda path: path.name.split(".")):
        try:
            result = json.loads(path.read_text(encoding="utf-8"))
            libraries.add(result["mpi"].replace("Version: ", "").replace("MPI v", "MPI "))
            for new in READERS[result["command"]](path.name.split(".")[0], result):
                known = figures.setdefault(new.key(), new)
                if known is not new:
                    known.values += new.values
        except (ValueError, KeyError) as error:
            sys.exit(f"{path} is not a result of doc/measure.sh: {error!r}")
    if not figures:
        sys.exit(f"{folder} holds no results: run doc/measure.sh first")
    if len(libraries) > 1:
        sys.exit(f"{folder} mixes results of {' and '.join(sorted(libraries))}")
    order = list(TABLES)
    return sorted(figures.values(), key=lambda f: order.index(f.table)), libraries.pop()


# ---- Tables ----


def markdown(headings: list[str], rows: Iterable[list[str]], n_left: int = 1) -> Iterator[str]:
    rule = ["---" if index < n_left else "---:" for index in range(len(headings))]
    for cells in [headings, rule, *rows]:
        escaped = (escape(cell, quote=False).replace("|", "\\|") for cell in cells)
        yield f"| {' | '.join(escaped)} |"


def tables(figures: list[Figure], library: str) -> Iterator[str]:
    counts = sorted({len(figure.values) for figure in figures})
    runs = f"{counts[0]}" if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
    yield f"Under {library}: medians of {runs} runs, with the range in brackets."
    yield "Unless it is named otherwise, a figure is the fastest plain MPI's time over pexch's."
    for title, table in grouped(figures, lambda f: f.table).items():
        columns = list(grouped(table, lambda f: f.column))
        rows = []
        by_size = sorted(table, key=lambda f: f.row if isinstance(f.row, int) else 0)
        for row, group in grouped(by_size, lambda f: f.row).items():
            cells = {figure.column: str(figure) for figure in group}
            rows.append([row_name(row), *(cells.get(column, "") for column in columns)])
        yield f"\n### {title}\n"
        yield from markdown([TABLES[title], *columns], rows)


KIB, MIB = 2**10, 2**20
SOLVED_ROWS = "500", "5,000", "100,000"
# The tables of doc/performance.md: each row's label, and the table, row and column of its figure.
SUMMARY: dict[str, list[tuple[str, str, int | str, str]]] = {
    "A whole solver": [
        (f"{rows} rows a rank, {where}", SOLVES, rows, column)
        for where, column in (("in a node", ONE_NODE), ("over MPI", NO_SHM))
        for rows in SOLVED_ROWS
    ],
    "In a node": [
        ("exchange of unknown size, 8 B", UNKNOWN, 8, ONE_NODE),
        ("256 KiB", UNKNOWN, 256 * KIB, ONE_NODE),
        ("16 MiB", UNKNOWN, 16 * MIB, ONE_NODE),
        ("exchange of known size, 8 B", KNOWN, 8, ONE_NODE),
        ("128 KiB", KNOWN, 128 * KIB, ONE_NODE),
        ("16 MiB", KNOWN, 16 * MIB, ONE_NODE),
        ("allreduce of a double", COLLECTIVES, 8, "allreduce"),
        ("of 256 KiB", COLLECTIVES, 256 * KIB, "allreduce"),
        ("OpenFOAM's particles, replayed", REPLAYS, "column-particles-2", ONE_NODE),
        ("OpenFOAM's meshing, replayed", REPLAYS, "motorbike-meshing-2", ONE_NODE),
        ("halo of scattered ghosts, 128 B", PLANS, "16 scattered", ONE_NODE),
        ("64 KiB", PLANS, "8,192 scattered", ONE_NODE),
        ("of contiguous ones, 2 MiB", PLANS, "262,144 contiguous", ONE_NODE),
        ("halo of a 32³ block, against 26 messages", PLANS, "32³ block, width 1", ONE_NODE),
        ("against an expert's one message", PLANS, "32³ block, width 1", EXPERT),
        ("a 16³ block, against the same", PLANS, "16³ block, width 1", EXPERT),
        ("combination on a 32³ block, against pexch's accumulation and update", PLANS, "deposits on 32³", ONE_NODE),
        ("staggered halo of 5 fields, 32³", PLANS, "staggered 32³ block", ONE_NODE),
        ("shared nodes, elements of 4³", PLANS, "shared nodes of 4³", ONE_NODE),
        ("of 10³", PLANS, "shared nodes of 10³", ONE_NODE),
        ("transpose of 24³ doubles", PLANS, "transpose of 24³", ONE_NODE),
        ("of 120³", PLANS, "transpose of 120³", ONE_NODE),
    ],
    "Over MPI": [
        ("halo of scattered ghosts, 128 B", PLANS, "16 scattered", NO_SHM),
        ("just under 4 KiB", PLANS, "504 scattered", NO_SHM),
        ("64 KiB", PLANS, "8,192 scattered", NO_SHM),
        ("16 KiB over TCP", PLANS, "2,048 scattered", TCP),
        ("of contiguous ones, 4 MiB", PLANS, "524,288 contiguous", NO_SHM),
        ("transpose of 120³ doubles", PLANS, "transpose of 120³", NO_SHM),
        ("allreduce of a double", COLLECTIVES_NO_SHM, 8, "allreduce"),
        ("of 4 KiB", COLLECTIVES_NO_SHM, 4 * KIB, "allreduce"),
        ("exchange of known size, 8 B", KNOWN, 8, NO_SHM),
        ("8 KiB", KNOWN, 8 * KIB, NO_SHM),
        ("1 MiB", KNOWN, MIB, NO_SHM),
        ("8 B over TCP", KNOWN, 8, TCP),
        ("16 KiB over TCP", KNOWN, 16 * KIB, TCP),
        ("exchange of unknown size, 8 B", UNKNOWN, 8, NO_SHM),
        ("2 MiB", UNKNOWN, 2 * MIB, NO_SHM),
        ("8 B over TCP", UNKNOWN, 8, TCP),
        ("256 KiB over TCP", UNKNOWN, 256 * KIB, TCP),
    ],
    "Unchanged programs": [
        ("MPI_Barrier", DROPIN, 0, "Barrier"),
        ("MPI_Allreduce of a double", DROPIN, 8, "Allreduce"),
        ("of 256 KiB", DROPIN, 256 * KIB, "Allreduce"),
        ("MPI_Alltoall, 8 B a pair", DROPIN, 8, "Alltoall"),
        ("4 KiB", DROPIN, 4 * KIB, "Alltoall"),
        ("2 MiB", DROPIN, 2 * MIB, "Alltoall"),
        ("MPI_Allgather, 4 KiB", DROPIN, 4 * KIB, "Allgather"),
        ("MPI_Sendrecv of 8 B, only watched", DROPIN, 8, "Sendrecv"),
    ],
}


def summary(results: list[tuple[list[Figure], str]]) -> Iterator[str]:
    libraries = [library for _, library in results]
    cells = [{f.key(): str(f) for f in figures} for figures, _ in results]
    for title, cases in SUMMARY.items():
        rows = (
            [label, *(column.get((table, row, name), "") for column in cells)]
            for label, table, row, name in cases
        )
        yield f"\n## {title}\n"
        yield from markdown(["case", *libraries], rows)


def losses(figures: list[Figure]) -> Iterator[str]:
    lost = [figure for figure in figures if figure.is_ratio and figure.median() < LOSS]
    yield "\n### Where pexch loses\n"
    if not lost:
        yield f"No median is below {LOSS}."
        return
    rows = (
        [f"{table}, {column}", "; ".join(f"{row_name(f.row)}: {f.median():.2f}" for f in group)]
        for (table, column), group in grouped(lost, lambda f: (f.table, f.column)).items()
    )
    yield from markdown(["case", f"medians below {LOSS}"], rows, n_left=2)


def targets(results: list[tuple[list[Figure], str]]) -> Iterator[str]:
    """A row for each target, and a column for each MPI."""
    held = [
        {f.key(): f for f in figures if f.is_held_to_target(library)}
        for figures, library in results
    ]
    cases = {key: figure for column in held for key, figure in column.items()}
    rows = (
        [
            f"{f.table}, {f.column}",
            row_name(f.row),
            f"{'≤' if f.is_cost else '≥'} {f.target:g}",
            *(column[f.key()].verdict() if f.key() in column else "" for column in held),
        ]
        for group in grouped(cases.values(), lambda f: (f.table, f.column)).values()
        for f in group
    )
    libraries = [library for _, library in results]
    yield from markdown(["case", "row", "target", *libraries], rows, n_left=2)
    for column, library in zip(held, libraries):
        n_met = sum(figure.meets_target() for figure in column.values())
        yield f"\nUnder {library}, {n_met} of {len(column)} are met."


# ---- The plot ----

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
INK, GRID = "#222222", "#e2e2e2"
PANEL_WIDTH, PANEL_HEIGHT, HEADER = 470, 350, 66


def text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {style}>{escape(words)}</text>'


def line(points: list[tuple[float, float]], colour: str, width: float = 1) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def log_scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    return lambda value: start + (end - start) * math.log(value / low) / math.log(high / low)


def ratio_ticks(figures: list[Figure]) -> list[float]:
    """Powers of two that span the values and 1."""
    values = [0.9, 1.1] + [value for figure in figures for value in figure.values]
    low, high = math.floor(math.log2(min(values))), math.ceil(math.log2(max(values)))
    step = (high - low) // 8 + 1
    return [2.0**power for power in range(low - low % step, high + step, step)]


def tick_name(tick: float) -> str:
    return f"{tick:g}×" if tick >= 1 else f"1/{1 / tick:g}"


def curve_panel(figures: list[Figure]) -> Iterator[str]:
    left, right, top, bottom = 50, PANEL_WIDTH - 30, 62, PANEL_HEIGHT - 40
    ticks = ratio_ticks(figures)
    y = log_scale(ticks[0], ticks[-1], bottom, top)
    x = log_scale(8, 2**24, left + 10, right - 10)
    for tick in ticks:
        yield line([(left, y(tick)), (right, y(tick))], INK if tick == 1 else GRID)
        yield text(left - 6, y(tick) + 4, tick_name(tick), "end")
    for size in 8, 64, 512, 2**12, 2**15, 2**18, 2**21, 2**24:
        yield text(x(size), bottom + 17, row_name(size), "middle")
    curves = list(zip(grouped(figures, lambda f: f.column).items(), COLOURS))
    legend = (f'<tspan dx="8" fill="{ink}">●</tspan> {escape(name)}' for (name, _), ink in curves)
    yield f'<text x="8" y="44">{"".join(legend)}</text>'
    for (_, curve), colour in curves:
        yield line([(x(float(f.row)), y(f.median())) for f in curve], colour, 2)
        for figure in curve:
            at = x(float(figure.row))
            yield line([(at, y(min(figure.values))), (at, y(max(figure.values)))], colour)
            yield f'<circle cx="{at:.1f}" cy="{y(figure.median()):.1f}" r="3" fill="{colour}"/>'


def bar_panel(bars: list[Figure]) -> Iterator[str]:
    left, right, top = 180, PANEL_WIDTH - 60, 36
    pitch = min(34, (PANEL_HEIGHT - 40 - top) / len(bars))
    bottom = top + pitch * len(bars)
    ticks = ratio_ticks(bars)
    x = log_scale(ticks[0], ticks[-1], left, right)
    for tick in ticks:
        yield line([(x(tick), top), (x(tick), bottom)], INK if tick == 1 else GRID)
        yield text(x(tick), bottom + 17, tick_name(tick), "middle")
    for index, bar in enumerate(bars):
        y, median = top + pitch * (index + 0.5), bar.median()
        yield text(left - 8, y + 4, row_name(bar.row), "end")
        yield line([(x(1), y), (x(median), y)], COLOURS[median < 1], pitch * 0.6)
        yield line([(x(min(bar.values)), y), (x(max(bar.values)), y)], INK)
        yield text(PANEL_WIDTH - 18, y + 4, f"{number(median)}×", "end")


def panels(figures: list[Figure]) -> Iterator[tuple[str, Iterator[str]]]:
    for title, table in grouped((f for f in figures if f.is_ratio), lambda f: f.table).items():
        if title in (UNKNOWN, KNOWN, DROPIN):
            yield title, curve_panel([f for f in table if f.row != 0 and f.column != "Sendrecv"])
        elif title == PLANS and (bars := [f for f in table if f.column == ONE_NODE]):
            yield f"{title} on one node", bar_panel(bars)


def svg(figures: list[Figure], library: str) -> Iterator[str]:
    drawn = list(panels(figures))
    width, height = 2 * PANEL_WIDTH, HEADER + PANEL_HEIGHT * math.ceil(len(drawn) / 2)
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" '
        f'font-size="12" fill="{INK}">'
    )
    yield f'<rect width="{width}" height="{height}" fill="white"/>'
    yield text(16, 28, "Plain MPI's time over pexch's", style='font-size="19" font-weight="bold"')
    yield text(16, 48, f"Above 1×, pexch is faster. Medians, with their ranges. {library}.")
    for index, (title, shapes) in enumerate(drawn):
        x, y = index % 2 * PANEL_WIDTH, HEADER + index // 2 * PANEL_HEIGHT
        yield f'<g transform="translate({x},{y})">'
        yield text(16, 22, title, style='font-size="14" font-weight="bold"')
        yield from shapes
        yield "</g>"
    yield "</svg>"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "results", type=Path, nargs="+", help="folders that doc/measure.sh filled, one for each MPI"
    )
    parser.add_argument("--svg", type=Path, metavar="FILE", help="also plot the first folder")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--all", action="store_true", help="print every figure, and the losses")
    choice.add_argument("--targets", action="store_true", help="list each target and its result")
    arguments = parser.parse_args()
    results = [load(folder) for folder in arguments.results]
    if arguments.targets:
        print("\n".join(targets(results)))
    elif arguments.all:
        for figures, library in results:
            print("\n".join([*tables(figures, library), *losses(figures)]))
    else:
        print("\n".join(summary(results)))
    if arguments.svg:
        arguments.svg.write_text("\n".join(svg(*results[0])) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
