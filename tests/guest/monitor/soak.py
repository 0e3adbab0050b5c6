#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Usage: soak.py [soak] [idle]. monitor's memory and CPU time, in a guest.

HFK_SOAK_SECONDS (600) is how long it takes short-lived processes, 10,000 to half an hour.
"""

import os
from pathlib import Path

from serving import (
    Metrics,
    boot,
    build_for_guest,
    output_of,
    paging_by_cause,
    report_of,
    run_tests,
)

SERIES = "6.12"
SETTLED_SECONDS = 300
IDLE_SECONDS = 600
SCRAPES = 20
SCRAPE_INTERVAL = 15
MB_PER_KIB = 1024 / 1e6
# A sample may fall within the saving of a capture, which takes 0.2 MB.
NO_GROWTH_MB = 0.5


def table(path: str) -> list[list[int]]:
    return [[int(word) for word in line.split()] for line in Path(path).read_text().splitlines()]


def test_soak() -> str:
    seconds = int(os.environ.get("HFK_SOAK_SECONDS", 600))
    processes = seconds * 10000 // 1800
    build_for_guest(SERIES, "build/tests/bin/brief")
    limit = f"HFK_TIME_LIMIT={2 * seconds + 300}"
    output_of(*boot(SERIES, "guest", limit, "soak", processes, seconds))

    metrics, report = Metrics(Path("guest/metrics.txt").read_text()), report_of("guest/capture.hfk")
    assert metrics.total("hfk_lost_events_total") == report["capture"]["lost"] == 0
    jobs = metrics.total("hfk_host_jobs_total")
    assert jobs == report["capture"]["watched_jobs"] == 2 * processes
    assert metrics.total("hfk_host_stalls_total") == len(report["stalls"])
    paging = metrics.by("hfk_host_paging_seconds_total", "cause", 1e9)
    assert paging == paging_by_cause(report), (paging, paging_by_cause(report))

    usage = table("guest/usage.txt")
    # The kernel's own peak may fall again, since it is brought up to date only now and then.
    took, peak = usage[-1][0], max(row[2] for row in usage)
    settled = max(row[2] for row in usage if row[0] <= SETTLED_SECONDS)
    figures = (
        f"{processes} processes in {took} s; at most {settled * MB_PER_KIB:.2f} MB by five minutes"
        f" and {peak * MB_PER_KIB:.2f} MB by the end; {sum(paging.values())} ns of paging in both"
    )
    assert peak * MB_PER_KIB < min(64, settled * MB_PER_KIB + NO_GROWTH_MB), figures
    return figures


def test_idle() -> str:
    """A nanosecond of the guest's clock is one instruction."""
    build_for_guest(SERIES, "build/bench/bin/busy")
    output_of(*boot(SERIES, "guest", "HFK_ICOUNT=1", "idle", IDLE_SECONDS))
    (without,), (with_monitor,) = table("guest/instructions.txt")
    per_second = (with_monitor - without) / IDLE_SECONDS
    before, after = table("guest/usage.txt")
    per_scrape = (after[-1] - before[-1]) / SCRAPES
    percent = (per_second + per_scrape / SCRAPE_INTERVAL) / 1e7
    figures = (
        f"{per_second:,.0f} instructions a second and at most {per_scrape:,.0f} a scrape;"
        f" {percent:.4f}% of a CPU with one every {SCRAPE_INTERVAL} s"
    )
    assert per_second > 0 and percent < 0.1, figures
    return figures


run_tests("soak", globals())
