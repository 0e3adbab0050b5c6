# SPDX-License-Identifier: GPL-2.0
"""What the tests of top and monitor share. Every socket that they use is their own, on loopback."""

import http.client
import json
import os
import subprocess
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from prometheus_client.openmetrics.parser import text_string_to_metric_families

TOP = Path(__file__).resolve().parents[2]
HFKREAD = TOP / "build/bin/hfkread"
IS_FULL = bool(os.environ.get("HFK_FULL"))
OPENMETRICS = "application/openmetrics-text"
T = TypeVar("T")


def output_of(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def wait_for(condition: Callable[[], T], what: str, seconds: float = 90, pause: float = 0.05) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(pause)
    return result


@contextmanager
def running(*command: object, **options: Any) -> Iterator[subprocess.Popen]:
    with subprocess.Popen([str(word) for word in command], **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def in_shell(script: str, *arguments: object) -> list[str]:
    """A command that has the functions of the rig's common.sh."""
    script = f'. "$0" && {script}'
    return ["bash", "-c", script, str(TOP / "tests/support/common.sh"), *map(str, arguments)]


def build(*targets: str) -> None:
    subprocess.run(in_shell('build "$@"', *targets), check=True)


def build_for_guest(series: str, *programs: str) -> None:
    release = output_of(TOP / "tests/rig/fetch-kernel", series).strip()
    build("tools", "module", "test-driver", f"KVER={release}", "WERROR=1", *programs)


def boot(series: str, folder: str, settings: str, *arguments: object) -> list[object]:
    """A command that runs tests/guest/monitor/guest."""
    rig = ["env", *settings.split(), TOP / "tests/rig/boot", series, folder]
    return [*rig, "/run/hfk/top/tests/guest/monitor/guest", *arguments]


def get(port: int, path: str, accept: str = "*/*") -> tuple[http.client.HTTPResponse, str]:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request("GET", path, headers={"Accept": accept})
        response = connection.getresponse()
        return response, response.read().decode()
    finally:
        connection.close()


class Metrics:
    """Read by Prometheus's own client library, which is strict about OpenMetrics."""

    def __init__(self, text: str) -> None:
        families = text_string_to_metric_families(text)
        self.samples = [sample for family in families for sample in family.samples]

    def by(self, name: str, label: str, unit: float = 1) -> Counter:
        sums: Counter = Counter()
        for sample in self.samples:
            if sample.name == name:
                sums[sample.labels.get(label)] += round(sample.value * unit)
        return +sums

    def total(self, name: str) -> int:
        return sum(self.by(name, "").values())


def scrape(port: int) -> Metrics:
    response, text = get(port, "/metrics", OPENMETRICS)
    assert response.status == 200 and response.getheader("Content-Type").startswith(OPENMETRICS)
    return Metrics(text)


def report_of(capture: Path | str, *options: str) -> dict[str, Any]:
    command = [HFKREAD, "report", "--json", *options, capture]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def paging_by_cause(report: dict[str, Any]) -> Counter:
    sums: Counter = Counter()
    for finding in report["findings"]:
        sums[finding["cause"]] += finding["ns"]
    return +sums


def run_tests(group: str, names: dict[str, Any]) -> None:
    """Runs each test_, and under HFK_FULL each long_test_, that the arguments leave in."""
    failed = False
    for name, test in list(names.items()):
        prefix, _, short = name.partition("test_")
        if not short or prefix not in ("", "long_"):
            continue
        if short not in sys.argv[1:] and (sys.argv[1:] or prefix and not IS_FULL):
            continue
        folder = TOP / "build" / group / short
        subprocess.run(["rm", "-rf", folder], check=True)
        folder.mkdir(parents=True)
        os.chdir(folder)
        try:
            measured = test()
            print(f"ok   {group}/{short}{f': {measured}' if measured else ''}", flush=True)
        except Exception:
            failed = True
            print(f"FAIL {group}/{short}, in {folder.relative_to(TOP)}")
            print("     " + traceback.format_exc().strip().replace("\n", "\n     "), flush=True)
    sys.exit(failed)
