# SPDX-License-Identifier: GPL-2.0
"""Usage: rootless.py HFKREAD...

Compares the user backend with copies that time themselves, and writes hfk-rootless.json. Exits with
0 if all agree, 1 if not, and 2 if nothing was compared.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

STATUS_ABSENT = 77
CAUSES = {"untouched": "first-touch", "cold-file": "file-read"}


def compare(truth, warm_ns, report):
    causes = {}
    for stall in report["stalls"]:
        for cause in stall["causes"] if stall["range"] == truth["memory"] else []:
            causes[cause["cause"]] = causes.get(cause["cause"], 0) + cause["ns"]
    delay_ns, charged_ns = truth["wall_ns"] - warm_ns, sum(causes.values())
    cause = max(causes, key=causes.get, default=None)
    agrees = cause == CAUSES.get(truth["memory"]) and 0.7 * delay_ns <= charged_ns <= 1.1 * delay_ns
    return dict(truth, delay_ns=delay_ns, charged_ns=charged_ns, cause=cause, agrees=agrees)


def check(hfkread, runtime, folder):
    capture, workload = f"{folder}/capture.hfk", Path(__file__).with_name("copies.py")
    command = [sys.executable, "-B", workload, runtime, f"{folder}/cold"]
    record = [*hfkread, "record", "--backend", "user", "-o", capture, "--", *command]
    run = subprocess.run(record, capture_output=True, text=True)
    if run.returncode == STATUS_ABSENT:
        print(f"skip {runtime}: its library or its device is missing")
        return []
    if run.returncode:
        print(f"FAIL {runtime}: {run.stderr}")
        return [{"runtime": runtime, "status": run.returncode, "agrees": False}]
    truths = [json.loads(line) for line in run.stdout.splitlines()]
    report = json.loads(subprocess.check_output([*hfkread, "report", "--json", capture]))
    calls = sum(ring["jobs"] for ring in report["rings"])
    rows = [compare(truth, truths[0]["wall_ns"], report) for truth in truths]
    for row in rows:
        # With no call seen, a warm copy would agree for no reason.
        row.update(runtime=runtime, calls=calls, agrees=row["agrees"] and calls >= len(truths))
        print(
            f"{'ok  ' if row['agrees'] else 'FAIL'} {runtime}/{row['memory']}:"
            f" {row['charged_ns'] / 1e6:.0f} of {row['delay_ns'] / 1e6:.0f} ms,"
            f" {row['cause'] or 'no cause'}"
        )
    return rows


def main(hfkread):
    # The file must lie on a disk, which /tmp may not be.
    with tempfile.TemporaryDirectory(dir=".") as folder:
        rows = [row for name in ("cuda", "hip", "torch") for row in check(hfkread, name, folder)]
    result = {"kernel": os.uname().release, "copies": rows}
    Path("hfk-rootless.json").write_text(json.dumps(result, indent=1) + "\n")
    return int(not all(row["agrees"] for row in rows)) if rows else 2


sys.exit(main(sys.argv[1:]))
