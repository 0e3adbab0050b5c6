#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Debian's Prometheus scrapes two guests, of which one stalls, with the shipped rules."""

import json
import math
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from serving import (
    OPENMETRICS,
    TOP,
    boot,
    build_for_guest,
    get,
    in_shell,
    output_of,
    report_of,
    run_tests,
    running,
    wait_for,
)

DASHBOARDS = TOP / "tools/dashboards"
# The kernel of each, the buffer that it works on, and its number of further processes.
NODES = {"sick": ("6.12", "swap", 3), "well": ("6.1", "warm", 0)}
SETTINGS = "HFK_SERIAL=1 HFK_TIME_LIMIT=1200"
VARIABLES = {"$instance": ".*", "$__rate_interval": "5m", "$__range": "1h"}


def debian_program(name: str) -> Path:
    """Unpacked and not installed, since the package would start a service."""
    script = (
        'fetch() { unpack_packages "$1" prometheus; } && cached prometheus fetch && echo "$CACHE"'
    )
    return Path(output_of(*in_shell(script)).strip(), "prometheus/usr/bin", name)


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


class Prometheus:
    def __init__(self, stack: ExitStack, port: int, targets: dict[str, int]) -> None:
        self.port = port
        nodes = [
            {"targets": [f"127.0.0.1:{target}"], "labels": {"instance": name}}
            for name, target in targets.items()
        ]
        settings = {
            "global": {"scrape_interval": "5s", "evaluation_interval": "2s"},
            "rule_files": [str(DASHBOARDS / "alerts.yml")],
            "scrape_configs": [{"job_name": "gpus", "static_configs": nodes}],
        }
        Path("prometheus.yml").write_text(json.dumps(settings))
        log = Path("prometheus.log")
        options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        options.append(f"--web.listen-address=127.0.0.1:{port}")
        errors = stack.enter_context(log.open("w"))
        stack.enter_context(running(debian_program("prometheus"), *options, stderr=errors))
        wait_for(lambda: "ready to receive" in log.read_text(), "Prometheus")

    def ask(self, path: str, **parameters: str) -> Any:
        answer = json.loads(get(self.port, f"/api/v1/{path}?{urlencode(parameters)}")[1])
        assert answer["status"] == "success", (parameters, answer)
        return answer["data"]

    def values(self, query: str, label: str = "instance") -> dict[str, float]:
        results = self.ask("query", query=query)["result"]
        return {each["metric"].get(label): float(each["value"][1]) for each in results}

    def wait_for(self, query: str, expected: dict[Any, float], label: str = "instance") -> None:
        wait_for(lambda: self.values(query, label) == expected, f"{query}: {expected}", 600, 1)


def check_pages(ports: dict[str, int]) -> None:
    for port in ports.values():
        command = [debian_program("promtool"), "check", "metrics"]
        subprocess.run(command, input=get(port, "/metrics")[1], text=True, check=True)
        assert get(port, "/metrics", OPENMETRICS)[1].endswith("# EOF\n")


def check_figures(prometheus: Prometheus) -> float:
    truth = json.loads(Path("sick/truth.json").read_text())
    paging = prometheus.values('hfk_paging_seconds_total{process="workload",cause="swap-in"}')
    share = paging.pop("sick") * 1e9 / truth["wall_ns"]
    assert 0.5 <= share <= 1.02 and not paging, (share, paging)
    assert prometheus.values("count by (cgroup) (hfk_jobs_total)", "cgroup").keys() == {
        "/",
        '/a"b\\x5cc',
    }
    families = prometheus.ask("metadata")
    assert families["hfk_jobs"][0]["type"] == "counter", "it was not scraped as OpenMetrics"
    (capture,) = Path("sick/captures").glob("*.hfk")
    assert report_of(capture)["stalls"][0]["pid"] == truth["pid"]
    return share


def check_dashboard(prometheus: Prometheus) -> int:
    dashboard = json.loads((DASHBOARDS / "grafana.json").read_text())
    assert dashboard["templating"]["list"][1]["query"] == "label_values(hfk_build_info, instance)"
    assert prometheus.ask("label/instance/values", **{"match[]": "hfk_build_info"}) == list(NODES)
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    for query in queries:
        for name, value in VARIABLES.items():
            query = query.replace(name, value)
        results = prometheus.ask("query", query=query)["result"]
        assert any(math.isfinite(float(each["value"][1])) for each in results), query
        if "cgroup" in query:
            worst = results[0]["metric"]
            assert (worst["instance"], worst["process"]) == ("sick", "workload"), results
    return len(queries)


def test_rules() -> None:
    output_of(debian_program("promtool"), "check", "rules", DASHBOARDS / "alerts.yml")
    output_of(
        debian_program("promtool"), "test", "rules", TOP / "tests/guest/monitor/alert_cases.yml"
    )


def test_two_guests() -> str:
    port, *others = free_ports(1 + len(NODES))
    ports = dict(zip(NODES, others))
    for series, *_ in NODES.values():
        build_for_guest(series, "build/tests/bin/workload", "build/tests/bin/brief")
    with ExitStack() as stack:
        guests = []
        for name, (series, *work) in NODES.items():
            command = boot(series, name, f"{SETTINGS} HFK_FORWARD={ports[name]}", "node", *work)
            guests.append(stack.enter_context(subprocess.Popen([str(word) for word in command])))
            for signal in ("go", "more", "stop"):
                stack.callback(Path(name, signal).touch)
        prometheus = Prometheus(stack, port, ports)
        prometheus.wait_for("up", {"sick": 1, "well": 1})
        for name in NODES:
            Path(name, "go").touch()
        brief_ones = 'count by (instance) (hfk_jobs_total{process=~"brief.*"})'
        prometheus.wait_for(brief_ones, {"sick": 3})
        prometheus.wait_for('hfk_jobs_total{process="workload"}', {"sick": 2, "well": 2})
        prometheus.wait_for('hfk_captures_total{result="saved"}', {"sick": 1, "well": 0})
        prometheus.wait_for('ALERTS{alertstate="firing"}', {"HfkLongStall": 1}, "alertname")
        assert prometheus.values("ALERTS") == {"sick": 1}
        # A fast guest runs all of those jobs between two scrapes, and their rate is then zero.
        for name in NODES:
            Path(name, "more").touch()
        prometheus.wait_for('hfk_jobs_total{process="workload"}', {"sick": 4, "well": 4})
        # A rate takes two samples, of the series that have just begun too.
        prometheus.wait_for("min(count_over_time(hfk_jobs_total[5m])) > bool 1", {None: 1})
        check_pages(ports)
        share, queries = check_figures(prometheus), check_dashboard(prometheus)
    assert [guest.returncode for guest in guests] == [0, 0]
    return f"{share:.0%} of the stall by the program's clock; {queries} dashboard queries"


run_tests("fleet", globals())
