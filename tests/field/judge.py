# SPDX-License-Identifier: GPL-2.0
"""Usage: judge.py FOLDER PATTERN

Prints the table of true delays against hfk's, and "ok" or "FAIL" for each pair and for the table.
The truth is the median time of the sick runs, less that of the healthy runs. hfk's figure is the
middle of its range where it says "delayed", and the most where it says "possible".
"""

import json
import pathlib
import re
import statistics
import subprocess
import sys

TOLERANCE = 0.25
LEAST_SHARE_RIGHT = 0.9
ROW = "{:<21} {:>6} {:>6} {:>6}  {:<9} {:<9} {:<22} {}"


def read_runs(folder, pair, state):
    runs = []
    for path in sorted(folder.glob(f"*/{pair}/{state}-*.ns")):
        command = ["hfkread", "report", "--json", path.with_suffix(".hfk")]
        runs.append((int(path.read_text()), json.loads(subprocess.check_output(command))))
    return runs


def first_of(report):
    """The cause and the file that a reader sees first."""
    is_possible = report["verdict"]["state"] == "possible"
    parts = [part for gap in report["gaps"][:1] for part in gap["parts"][:1]]
    if is_possible and parts and parts[0]["kind"] == "unwatched":
        return "unwatched", ""
    items = report["possible" if is_possible else "findings"]
    return (items[0]["cause"], items[0]["mapping"]) if items else ("none", "")


def states_of(runs):
    return sorted({report["verdict"]["state"] for _, report in runs})


def median_ms(values):
    return round(statistics.median(values) / 1e6)


def judge(pair, cause, file, healthy, sick):
    """Returns the pair's row, whether its figure is right, and whether its states are."""
    truth = median_ms(ns for ns, _ in sick) - median_ms(ns for ns, _ in healthy)
    least, most = (
        median_ms(report["verdict"][key] for _, report in sick)
        for key in ("delay_ns", "delay_max_ns")
    )
    firsts = [first_of(report) for _, report in sick]
    figure = most if states_of(sick) == ["possible"] else (least + most) / 2
    is_right = abs(figure - truth) <= TOLERANCE * truth and all(
        found == cause and file.strip("-") in mapping for found, mapping in firsts
    )
    is_safe = set(states_of(sick)) <= {"delayed", "possible"}
    if cause == "none":
        is_right = is_safe = "delayed" not in states_of(sick)
    is_safe &= not {"delayed", "unknown"} & set(states_of(healthy))
    row = ROW.format(
        pair,
        truth,
        least,
        most,
        "/".join(states_of(sick)),
        "/".join(states_of(healthy)),
        "/".join(sorted({found for found, _ in firsts})),
        "right" if is_right else "MISSED",
    )
    return row, is_right, is_safe


def main(folder, pattern):
    lines = (pathlib.Path(__file__).parent / "pairs.txt").read_text().splitlines()
    pairs = [
        line.split() for line in lines if line[0] != "#" and re.search(pattern, line.split()[0])
    ]
    results, right = [], 0
    print(ROW.format("PAIR", "TRUTH", "LEAST", "MOST", "SICK", "HEALTHY", "FIRST", "(ms)"))
    for pair, _, cause, file in pairs:
        runs = [read_runs(pathlib.Path(folder), pair, state) for state in ("healthy", "sick")]
        if not all(runs):
            results.append(f"FAIL field/{pair}: it did not run")
            continue
        row, is_right, is_safe = judge(pair, cause, file, *runs)
        print(row)
        right += is_right
        results.append(f"ok   field/{pair}" if is_safe else f"FAIL field/{pair}: a wrong state")
    verdict = "ok  " if right >= LEAST_SHARE_RIGHT * len(pairs) else "FAIL"
    print(*results, f"{verdict} field/figures: {right} of {len(pairs)} are right", sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
