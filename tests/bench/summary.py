#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: summary.py FOLDER HFKREAD

Prints what "count" left in FOLDER, as ratios to the peers and against the targets.
"""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple, Optional

# An idle module may differ from none by the noise between two runs.
NOISE = 0.01
UPLOAD_TARGET = 0.01
UPLOAD_TARGETS = {512: 0.08}  # by the side
MILLION = 1_000_000


class Row(NamedTuple):
    label: str
    loop: str
    peer: str = ""
    target: float = 0  # a ratio to the peer, or without one a count


INSTRUCTIONS = [
    Row("a fence event", "fences", "fences/trace-cmd-plain", 1 / 3),
    Row("a timed fault", "faults", "faults/histogram", 1 / 2),
    Row("a fault, not watched", "unwatched-faults", "faults/histogram", 1 / 5),
    Row("a switch, watched", "switches", "switches/ftrace", 1 / 3),
    Row("a fault that does not merge", "alternating-faults", "faults/histogram"),
    Row("a switch, not watched", "unwatched-switches", "switches/ftrace"),
    Row("a call, at a breakpoint", "calls"),
    Row("a call, preloaded", "preloaded-calls", target=1200),
    Row("a launch, preloaded", "preloaded-launches", target=60),
    Row("a cached read", "reads", target=300),
    Row("a cached read, not watched", "unwatched-reads", target=150),
    Row("a small munmap", "unmaps", target=300),
    Row("a small munmap, not watched", "unwatched-unmaps", target=150),
]
BYTES = [
    Row("a fence event", "fences", "fences/trace-cmd-zstd", 1),
    Row("a timed fault", "faults", "faults/trace-cmd-zstd", 1),
    Row("a fault that does not merge", "alternating-faults"),
    Row("a switch, watched", "switches"),
]


def table(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text().splitlines()] if path.exists() else []


def per_event(runs: list[list[str]], column: int) -> dict[str, float]:
    return {
        short[0]: (int(long[column]) - int(short[column])) / (int(long[1]) - int(short[1]))
        for short, long in zip(runs[::2], runs[1::2])
    }


def over_untraced(figures: dict[str, float]) -> dict[str, float]:
    return {
        name: figure - figures[untraced]
        for name, figure in figures.items()
        if (untraced := name.split("/")[0] + "/untraced") in figures
    }


def verdict(ratio: float, target: float) -> str:
    return f"{target:6.3f}  {'met' if ratio <= target else 'MISSED'}"


def print_rows(title: str, rows: list[Row], figures: dict[str, float], digits: int) -> None:
    print(f"\n{title:30} {'hfk':>7} {'peer':>7} {'':16} {'ratio':>6} target")
    for row in rows:
        own, peer = figures.get(f"{row.loop}/hfk"), figures.get(row.peer)
        if own is None:
            continue
        line = f"{row.label:30} {own:7.{digits}f}"
        if peer:
            line += f" {peer:7.{digits}f} {row.peer.split('/')[1]:16} {own / peer:6.3f}"
        if row.target and not row.peer:
            line += f"{'':32} {row.target:6.0f}  {'met' if own <= row.target else 'MISSED'}"
        print(line, verdict(own / peer, row.target) if peer and row.target else "")


def print_idle(totals: dict[str, float]) -> None:
    print(f"\n{'Loaded, nothing listening':30} {'loaded':>7} {'before':>7} {'after':>7}")
    for name, idle in totals.items():
        loop, tracer = name.split("/")
        without = [totals.get(f"{loop}/{when}", 0) for when in ("untraced", "unloaded")]
        if tracer == "idle" and all(without):
            met = idle <= max(without) * (1 + NOISE)
            figures = " ".join(f"{figure:7.0f}" for figure in (idle, *without))
            print(f"{loop:30} {figures}  {'met, within the noise' if met else 'MISSED'}")


def print_uploads(runs: list[list[str]]) -> None:
    each = {(tracer, int(side)): int(total) / int(count) for tracer, count, side, total in runs}
    print(f"\n{'A warm GL upload, whole guest':30} {'added':>7} {'to':>9} {'ratio':>6} target")
    for (tracer, side), traced in each.items():
        untraced = each.get(("untraced", side))
        if tracer == "hfk" and untraced:
            ratio = traced / untraced - 1
            print(
                f"{f'{side * side * 4 // 1024} KiB':30} {traced - untraced:7.0f} {untraced:9.0f}",
                f"{ratio:6.4f} {verdict(ratio, UPLOAD_TARGETS.get(side, UPLOAD_TARGET))}",
            )


def peak_mib(*command: str) -> float:
    """By GNU time, since a child of this program would inherit its size."""
    timed = ["time", "-f", "%M", *command]
    result = subprocess.run(timed, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return int(result.stderr.split()[-1]) / 1024


def print_million(folder: Path, hfkread: str, added: Optional[float]) -> None:
    capture = folder / "million.hfk"
    if not capture.exists():
        return
    print("\nA million switches between two watched threads")
    if added:
        print(f"{'instructions, at that rate':30} {added * MILLION:13,.0f}")
    print(f"{'bytes written':30} {capture.stat().st_size:13,}")
    print(f"{'peak MiB of record':30} {int(table(folder / 'million.peak')[0][1]) / 1024:13.1f}")
    print(f"{'peak MiB of report':30} {peak_mib(hfkread, 'report', str(capture)):13.1f}")


def main(folder: Path, hfkread: str) -> None:
    runs = table(folder / "counts.txt")
    totals = per_event(runs, 2)
    added = over_untraced(totals)
    print_rows("Instructions added to", INSTRUCTIONS, added, 0)
    print_rows("Bytes written for", BYTES, per_event(runs, 3), 2)
    print_idle(totals)
    print_uploads(table(folder / "uploads.txt"))
    print_million(folder, hfkread, added.get("switches/hfk"))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
