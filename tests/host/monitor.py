#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""monitor as its clients meet it. These replay captures, and record nothing."""

import re
import select
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from serving import (
    HFKREAD,
    TOP,
    build,
    get,
    paging_by_cause,
    report_of,
    run_tests,
    running,
    scrape,
    wait_for,
)

SAMPLE = TOP / "tests/data/v1-upload.hfk"
GENERATE = TOP / "build/tests/bin/generate"
REQUEST = b"GET /metrics HTTP/1.1\r\nHost: a\r\n"
EVENTS_PER_PROCESS = 170


def says(words: str, seconds: float = 90) -> re.Match:
    return wait_for(lambda: re.search(words, Path("log").read_text()), words, seconds)


@contextmanager
def monitoring(capture: Path, *options: object) -> Iterator[tuple[subprocess.Popen, int]]:
    command = [HFKREAD, "monitor", "--listen", "127.0.0.1:0", *options, capture]
    with open("log", "w") as log, running(*command, stderr=log) as process:
        port = int(says(r"serving http://127.0.0.1:(\d+)/metrics\n")[1])
        says("the capture has ended", 600)
        yield process, port
    assert process.returncode == 0, Path("log").read_text()


def connect(port: int) -> socket.socket:
    return socket.create_connection(("127.0.0.1", port), timeout=30)


def answer_on(client: socket.socket) -> bytes:
    answer = b""
    try:
        while block := client.recv(1 << 16):
            answer += block
    except ConnectionResetError:
        pass
    return answer


def status_for(port: int, request: bytes) -> int | None:
    with connect(port) as client:
        client.sendall(request)
        answer = answer_on(client)
    return int(answer.split()[1]) if answer else None


def refuses(status: int, words: str, *options: object) -> None:
    command = [HFKREAD, "monitor", *map(str, options), SAMPLE]
    result = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert result.returncode == status, result
    assert re.fullmatch(rf"hfkread: .*{words}.*; .+\n", result.stderr), result


def peak_mb(process: subprocess.Popen) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 / 1e6


def test_totals_equal_the_report() -> None:
    for sample in sorted(SAMPLE.parent.glob("*.hfk")):
        hosts = report_of(sample).get("hosts")
        options = ("--host", hosts[0]["host"]) if hosts else ()
        report = report_of(sample, *options)
        with monitoring(sample, *options) as (_, port):
            metrics = scrape(port)
        assert metrics.by("hfk_paging_seconds_total", "cause", 1e9) == paging_by_cause(report)
        assert metrics.total("hfk_stalls_total") == len(report["stalls"]), sample
        assert metrics.total("hfk_events_total") == report["capture"]["events"], sample


def test_overview() -> None:
    """Another tracer's file, with no paging in it."""
    Path("trace.txt").write_text(
        "a-7 [000] ..... 1.000001: dma_fence_init: driver=a timeline=b context=1 seqno=1\n"
    )
    with monitoring(Path("trace.txt")) as (_, port):
        response, text = get(port, "/")
    assert response.status == 200 and "paging is not recorded" in text, text
    assert "Blind spot: The source 'paging' was not recorded" in text, text


def test_bad_requests() -> None:
    with monitoring(SAMPLE) as (_, port):
        assert get(port, "/metrics")[0].getheader("Content-Type").startswith("text/plain; version")
        connect(port).close()
        assert scrape(port) and "malformed" not in Path("log").read_text()
        assert status_for(port, b"nonsense\r\n\r\n") in (None, 400)
        says("malformed")
        for status, request in [
            (200, b"HEAD /metrics?a=b HTTP/1.0\r\n\r\n"),
            (404, b"GET /../etc/passwd HTTP/1.1\r\n\r\n"),
            (405, b"POST /metrics HTTP/1.1\r\nContent-Length: 1000000000\r\n\r\n"),
            (413, REQUEST + b"Content-Length: 1000000000\r\n\r\n"),
            (413, REQUEST + b"Transfer-Encoding: chunked\r\n\r\n"),
            (414, b"GET /" + b"a" * 30000 + b" HTTP/1.1\r\n\r\n"),
            (431, REQUEST + b"X: " + b"a" * 30000 + b"\r\n\r\n"),
            (400, REQUEST + b"no colon\r\n\r\n"),
            (400, REQUEST + b"Content-Length: many\r\n\r\n"),
            (400, b"GET /metrics HTTP/one\r\n\r\n"),
        ]:
            assert (got := status_for(port, request)) == status, (got, request[:80])
        with connect(port) as gone:
            gone.sendall(REQUEST + b"\r\n")
        assert Path("log").read_text().count("malformed") == 1
        assert scrape(port).total("hfk_jobs_total") == 6


def test_many_scrapers() -> None:
    """Beside one that says nothing, and more than it takes at a time."""
    with monitoring(SAMPLE) as (_, port), ExitStack() as stack:
        stack.enter_context(connect(port))
        for count in (100, 400):
            clients = [stack.enter_context(connect(port)) for _ in range(count)]
            for client in clients:
                client.sendall(REQUEST + b"\r\n")
            for answer in map(answer_on, clients):
                assert answer.startswith(b"HTTP/1.1 200") and answer.endswith(b"# EOF\n")


def long_test_slow_requests() -> None:
    with monitoring(SAMPLE) as (_, port), connect(port) as silent, connect(port) as slow:
        began = time.monotonic()
        for byte in REQUEST:
            if select.select([slow], [], [], 0.7)[0]:
                break
            slow.send(bytes([byte]))
            assert scrape(port).total("hfk_jobs_total") == 6
        assert answer_on(slow).startswith(b"HTTP/1.1 408")
        assert answer_on(silent).startswith(b"HTTP/1.1 408")
        assert 9.5 < time.monotonic() - began < 15


def test_bad_starts() -> None:
    with monitoring(SAMPLE) as (_, port):
        refuses(1, "Address already in use", "--listen", f"127.0.0.1:{port}")
    for address in ("9471", ":9471", "0:9471", "127.0.0.1", "127.0.0.1:65536", "::1:80", "a:1"):
        refuses(2, "takes ADDRESS:PORT", "--listen", address)
    anywhere = ("--listen", "127.0.0.1:0")
    refuses(1, "in missing: No such file", *anywhere, "--dir", "missing")
    refuses(1, "in log: Not a directory", *anywhere, "--dir", "log")
    refuses(2, "--dir is missing", *anywhere, "--trigger", "1s")
    refuses(2, "time with a unit", *anywhere, "--dir", ".", "--trigger", "5")
    refuses(2, "64K or more", *anywhere, "--dir", ".", "--quota", "1K")
    refuses(2, "from 0 to 10000", *anywhere, "--max-labels", "-1")
    refuses(2, "replayed whole", *anywhere, "--all")


def test_captures() -> None:
    with monitoring(SAMPLE) as (process, port):
        process.send_signal(signal.SIGUSR1)
        says("saves nothing.*--dir")
    with monitoring(SAMPLE, "--dir", ".", "--trigger", "1s") as (process, port):
        saved = Path(says(r"saved .* stall of .* by upload \d+ in (\S+)\n")[1])
        assert report_of(saved)["stalls"] == report_of(SAMPLE)["stalls"]
        assert scrape(port).by("hfk_captures_total", "result") == {"saved": 1}
        process.send_signal(signal.SIGUSR1)
        says("saved .* around a request")
        assert scrape(port).by("hfk_captures_total", "result") == {"saved": 2}


def churn(processes: int) -> float:
    capture = Path("capture.hfk")
    with capture.open("wb") as out:
        command = [GENERATE, "hfk", "churn", str(processes * EVENTS_PER_PROCESS)]
        subprocess.run(command, stdout=out, check=True)
    with monitoring(capture, "--dir", ".", "--trigger", "0") as (process, port):
        metrics, peak = scrape(port), peak_mb(process)
    report = report_of(capture)
    assert metrics.by("hfk_captures_total", "result")["saved"] >= processes // 400
    assert metrics.total("hfk_host_jobs_total") > 2.9 * processes
    assert sum(sample.name == "hfk_jobs_total" for sample in metrics.samples) == 100 + 1
    assert metrics.by("hfk_host_paging_seconds_total", "cause", 1e9) == paging_by_cause(report)
    return peak


def test_memory_does_not_grow() -> str:
    """Generated processes, at the rate of 10,000 in half an hour."""
    early, late = churn(10000 // 6), churn(10000)
    assert late < 64 and late < early + 0.5, (early, late)
    return f"{early:.1f} MB after 5 minutes, {late:.1f} MB after 30"


build("tools", "build/tests/bin/generate")
run_tests("monitor", globals())
