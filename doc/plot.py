#!/usr/bin/env python3
"""Print the results of doc/measure.sh as Markdown tables, and draw them as one SVG plot."""

import argparse
import json
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

Row = dict[str, Any]
Results = dict[str, Row]

# Targets of runs with changed settings, for which pexch-bench prints none.
SMALL_SHM_TARGET = 0.9
AUTO_LIMIT = 1.15

EXCHANGES = {
    "exchange": "default settings",
    "exchange-no-shm": "PEXCH_SHM=off",
    "exchange-small-shm": "too large for shared memory",
    "exchange-tcp": "two nodes over TCP",
}
COLLECTIVES = {"collectives": "default settings", "collectives-no-shm": "PEXCH_SHM=off"}
REPLAYS = ["replay-particles", "replay-meshing", "replay-crowded"]
AUTOS = ["auto-particles", "auto-meshing"]
PLAIN_WAYS = ["alltoall_send_us", "alltoall_alltoallv_us", "nbx_send_us", "nbx_payload_us"]


@dataclass(frozen=True)
class Score:
    """A ratio beside its target, which is a limit from above if `at_most`."""

    value: float
    target: float | None
    at_most: bool = False

    def missed(self) -> bool:
        if self.target is None:
            return False
        return self.value > self.target if self.at_most else self.value < self.target

    def __str__(self) -> str:
        value = f"**{self.value:.2f}**" if self.missed() else f"{self.value:.2f}"
        return value if self.target is None else f"{value} ({self.target:g})"


def score(row: Row, prefix: str = "") -> Score:
    return Score(row[prefix + "ratio"], row[prefix + "target"])


def cost(row: Row) -> Score:
    return Score(row["factor"], row["limit"], at_most=True)


def rows(results: Results, name: str, table: str) -> list[Row]:
    return list(results.get(name, {}).get(table, []))


def size_name(size: float) -> str:
    power = min(int(math.log2(size)) // 10, 3)
    return f"{size / 1024**power:g} {['B', 'KiB', 'MiB', 'GiB'][power]}"


def pattern_name(result: Row) -> str:
    return Path(result["file"]).stem


def load(folder: Path) -> Results:
    results = {}
    for path in sorted(folder.glob("*.json")):
        try:
            results[path.stem] = json.loads(path.read_text(encoding="utf-8"))
        except ValueError as error:
            sys.exit(f"{path}: {error}")
    if not results:
        sys.exit(f"{folder} holds no results: run doc/measure.sh first")
    for row in rows(results, "exchange-small-shm", "sizes"):
        row["target"] = SMALL_SHM_TARGET
    return results


# ---- Tables ----

Cell = str | int | float | Score | None
Table = tuple[str, list[dict[str, Cell]]]


def exchange_tables(results: Results) -> Iterator[Table]:
    for name, setting in EXCHANGES.items():
        yield f"Exchange, {setting}", [
            {
                "size": size_name(row["bytes"]),
                "fastest plain MPI, µs": min(row[way] for way in PLAIN_WAYS),
                "pexch, µs": row["pexch_us"],
                "ratio": score(row),
                "written in place, µs": row["in_place_us"],
                "ratio in place": score(row, "in_place_"),
            }
            for row in rows(results, name, "sizes")
        ]


def replay_tables(results: Results) -> Iterator[Table]:
    yield "Replays", [
        {
            "pattern": pattern_name(result),
            "ranks": result["ranks"],
            "fastest plain MPI, ms": result["ways"][0]["total_ms"] * result["ratio"],
            "pexch, ms": result["ways"][0]["total_ms"],
            "ratio": score(result),
        }
        for result in (results[name] for name in REPLAYS if name in results)
    ]
    yield "8 ranks as 4 nodes: auto beside the forced algorithms, ms", [
        {
            "pattern": pattern_name(result),
            "auto": result["ways"][0]["total_ms"],
            **{way["way"].split("=")[1]: way["total_ms"] for way in result["ways"][2:]},
            "auto over the best": Score(result["auto_over_best"], AUTO_LIMIT, at_most=True),
        }
        for result in (results[name] for name in AUTOS if name in results)
    ]


def halo_tables(results: Results) -> Iterator[Table]:
    yield "Halos of periodic 3-D blocks", [
        {
            "block, ghost width": f"{row['side']}³, {row['width']}",
            "26 messages, µs": row["packing_us"],
            "subarray types, µs": row["subarrays_us"],
            "expert, µs": row["expert_us"],
            "PETSc, µs": row.get("petsc_us"),
            "pexch, µs": row["pexch_us"],
            "ratio": score(row),
            "over the expert": score(row, "expert_"),
        }
        for row in rows(results, "halo", "blocks")
    ]
    yield "Scattered ghosts", [
        {
            "ghosts": row["ghosts"],
            "by hand, µs": row["by_hand_us"],
            "PETSc, µs": row.get("petsc_us"),
            "pexch, µs": row["pexch_us"],
            "ratio": score(row),
        }
        for row in rows(results, "halo", "scattered")
    ]
    yield "Building a plan", [
        {
            "kind": row["plan"],
            "ghosts": row["ghosts"],
            "time, µs": row["build_us"],
            "for ten times the ghosts, µs": row["tenfold_us"],
            "factor": cost(row),
        }
        for row in rows(results, "halo", "building")
    ]


def by_collective(results: Results, name: str) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows(results, name, "collectives"):
        groups.setdefault(row["collective"], []).append(row)
    return groups


def collective_tables(results: Results) -> Iterator[Table]:
    for name, setting in COLLECTIVES.items():
        yield f"Collectives, {setting}: MPI's time over pexch's", [
            {"collective": collective, **{size_name(row["bytes"]): score(row) for row in group}}
            for collective, group in by_collective(results, name).items()
        ]
    yield "Exact sum", [
        {
            "magnitudes": row["magnitudes"],
            "terms a rank": row["terms"],
            "plain loop, µs": row["plain_us"],
            "pexch, µs": row["pexch_us"],
            "factor": cost(row),
        }
        for row in rows(results, "collectives", "sum_exact")
    ]


def matrix_tables(results: Results) -> Iterator[Table]:
    yield "Sparse matrix-vector product", [
        {
            "matrix": pattern_name(results["spmv"]),
            "rows": row["rows"],
            "ghosts": row["ghosts"],
            "overlapped, µs": row["overlapped_us"],
            "halo first, µs": row["halo_first_us"],
            "no halo, µs": row["no_halo_us"],
        }
        for row in rows(results, "spmv", "products")
    ]
    changes = rows(results, "spmv", "changes")
    yield "Allgather of changes on a converging iteration", [
        {
            "iteration": row.get("iteration", "all"),
            "largest change": row.get("change"),
            "bytes sent": row["sent_bytes"],
            "saved, %": float(row["saved_percent"]),
        }
        for row in (changes + [results["spmv"]] if changes else [])
    ]


def cell_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:,.0f}" if cell >= 999.5 else f"{cell:#.3g}".rstrip(".")
    if isinstance(cell, int):
        return f"{cell:,}"
    return "" if cell is None else escape(str(cell), quote=False).replace("|", "\\|")


def markdown(results: Results) -> Iterator[str]:
    yield f"Measured under {library(results)}. Targets stand in brackets, and misses in bold."
    for tables in exchange_tables, replay_tables, halo_tables, collective_tables, matrix_tables:
        for title, table in tables(results):
            columns = list(dict.fromkeys(k for row in table for k in row if row[k] is not None))
            if not columns:
                continue
            yield f"\n### {title}\n"
            yield f"| {' | '.join(columns)} |"
            yield "| ---" + " | ---:" * (len(columns) - 1) + " |"
            for row in table:
                yield f"| {' | '.join(cell_text(row.get(column)) for column in columns)} |"


def library(results: Results) -> str:
    return " and ".join(sorted({r["mpi"].replace("Version: ", "") for r in results.values()}))


# ---- The plot ----

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
INK, GRID = "#222222", "#e2e2e2"
PANEL_WIDTH, PANEL_HEIGHT, HEADER = 470, 290, 66
Curves = dict[str, list[tuple[int, Score]]]
Bars = list[tuple[str, Score]]


def text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {style}>{escape(words)}</text>'


def line(points: list[tuple[float, float]], colour: str, width: float = 1) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def log_scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    return lambda value: start + (end - start) * math.log(value / low) / math.log(high / low)


def ratio_ticks(scores: list[Score]) -> list[float]:
    """Powers of two that span the values, the targets and 1."""
    values = [0.9, 1.1] + [s.value for s in scores] + [s.target for s in scores if s.target]
    low, high = math.floor(math.log2(min(values))), math.ceil(math.log2(max(values)))
    step = (high - low) // 8 + 1
    return [2.0**power for power in range(low - low % step, high + step, step)]


def tick_name(tick: float) -> str:
    return f"{tick:g}×" if tick >= 1 else f"1/{1 / tick:g}"


def curve_panel(curves: Curves) -> Iterator[str]:
    left, right, top, bottom = 50, PANEL_WIDTH - 30, 62, PANEL_HEIGHT - 40
    points = [point for curve in curves.values() for point in curve]
    ticks = ratio_ticks([mark for _, mark in points])
    y = log_scale(ticks[0], ticks[-1], bottom, top)
    x = log_scale(8, 2**24, left + 10, right - 10)
    for tick in ticks:
        yield line([(left, y(tick)), (right, y(tick))], INK if tick == 1 else GRID)
        yield text(left - 6, y(tick) + 4, tick_name(tick), "end")
    for size in 8, 64, 512, 2**12, 2**15, 2**18, 2**21, 2**24:
        yield text(x(size), bottom + 17, size_name(size), "middle")
    legend = 16.0
    for (name, curve), colour in zip(curves.items(), COLOURS):
        yield line([(legend, 40), (legend + 12, 40)], colour, 3)
        yield text(legend + 16, 44, name)
        legend += 28 + sum(8.5 if letter.isupper() else 5.7 for letter in name)
        yield line([(x(size), y(mark.value)) for size, mark in curve], colour, 2)
        for size, mark in curve:
            yield f'<circle cx="{x(size):.1f}" cy="{y(mark.value):.1f}" r="3" fill="{colour}"/>'
    for size, target in sorted({(size, mark.target) for size, mark in points if mark.target}):
        yield line([(x(size) - 7, y(target)), (x(size) + 7, y(target))], INK, 2)


def bar_panel(bars: Bars) -> Iterator[str]:
    left, right, top = 180, PANEL_WIDTH - 60, 36
    pitch = min(34, (PANEL_HEIGHT - 40 - top) / len(bars))
    bottom = top + pitch * len(bars)
    ticks = ratio_ticks([mark for _, mark in bars])
    x = log_scale(ticks[0], ticks[-1], left, right)
    for tick in ticks:
        yield line([(x(tick), top), (x(tick), bottom)], INK if tick == 1 else GRID)
        yield text(x(tick), bottom + 17, tick_name(tick), "middle")
    for index, (name, mark) in enumerate(bars):
        y = top + pitch * (index + 0.5)
        yield text(left - 8, y + 4, name, "end")
        yield line([(x(1), y), (x(mark.value), y)], COLOURS[mark.missed()], pitch * 0.6)
        yield text(PANEL_WIDTH - 18, y + 4, f"{mark.value:.3g}×", "end")
        if mark.target:
            yield line([(x(mark.target), y - pitch * 0.42), (x(mark.target), y + pitch * 0.42)], INK, 2)


def curve(table: list[Row], prefix: str = "") -> list[tuple[int, Score]]:
    return [(row["bytes"], score(row, prefix)) for row in table]


def panels(results: Results) -> Iterator[tuple[str, Iterator[str]]]:
    if sizes := rows(results, "exchange", "sizes"):
        both = {"copied once": curve(sizes), "written in place": curve(sizes, "in_place_")}
        yield "Exchange inside a node", curve_panel(both)
    if over_mpi := {
        setting: curve(rows(results, name, "sizes"))
        for name, setting in EXCHANGES.items()
        if name in results and name != "exchange"
    }:
        yield "Exchange over MPI", curve_panel(over_mpi)
    for name, setting in COLLECTIVES.items():
        if groups := by_collective(results, name):
            curves = {collective: curve(group) for collective, group in groups.items()}
            yield f"Collectives, {setting}", curve_panel(curves)
    blocks = rows(results, "halo", "blocks")
    if halos := (
        [(f"{row['side']}³ block", score(row)) for row in blocks]
        + [(f"{row['side']}³ block, expert's code", score(row, "expert_")) for row in blocks]
        + [(f"{r['ghosts']:,} scattered ghosts", score(r)) for r in rows(results, "halo", "scattered")]
    ):
        yield "Halos", bar_panel(halos)
    if replays := [(pattern_name(results[n]), score(results[n])) for n in REPLAYS if n in results]:
        yield "Replays of OpenFOAM's exchanges", bar_panel(replays)


def svg(results: Results) -> Iterator[str]:
    drawn = list(panels(results))
    width, height = 2 * PANEL_WIDTH, HEADER + PANEL_HEIGHT * math.ceil(len(drawn) / 2)
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" '
        f'font-size="12" fill="{INK}">'
    )
    yield f'<rect width="{width}" height="{height}" fill="white"/>'
    yield text(16, 28, "Plain MPI's time over pexch's", style='font-size="19" font-weight="bold"')
    yield text(
        16, 48, f"Above 1×, pexch is faster. Black dashes mark the targets. {library(results)}."
    )
    for index, (title, shapes) in enumerate(drawn):
        x, y = index % 2 * PANEL_WIDTH, HEADER + index // 2 * PANEL_HEIGHT
        yield f'<g transform="translate({x},{y})">'
        yield text(16, 22, title, style='font-size="14" font-weight="bold"')
        yield from shapes
        yield "</g>"
    yield "</svg>"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the folder that doc/measure.sh filled")
    parser.add_argument("--svg", type=Path, metavar="FILE", help="also write the plot")
    arguments = parser.parse_args()
    results = load(arguments.results)
    print("\n".join(markdown(results)))
    if arguments.svg:
        arguments.svg.write_text("\n".join(svg(results)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
