#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""top and progress, on a terminal and off one. These replay captures, and record nothing."""

import json
import os
import re
import shlex
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from serving import HFKREAD, TOP, build, output_of, run_tests, wait_for

SAMPLE = TOP / "tests/data/v1-upload.hfk"
GENERATE = TOP / "build/tests/bin/generate"
TMUX = ["tmux", "-u", "-f", "/dev/null", "-S", "tmux.socket"]
os.environ["LC_ALL"] = "C.UTF-8"


def screen() -> str:
    return output_of(*TMUX, "capture-pane", "-p")


def shows(pattern: str) -> re.Match:
    try:
        return wait_for(lambda: re.search(pattern, screen(), re.M), pattern)
    except AssertionError as error:
        raise AssertionError(f"{error}, in:\n{screen()}") from None


def press(*keys: str) -> None:
    output_of(*TMUX, "send-keys", *keys)


@contextmanager
def terminal(script: str) -> Iterator[None]:
    """80 by 24. The script has hfkread on its path, and its status is shown at the end."""
    path = shlex.quote(str(HFKREAD.parent))
    script = f"trap : INT; PATH={path}:$PATH; {script}; echo status $?; sleep 600"
    output_of(*TMUX, "new-session", "-d", "-x", 80, "-y", 24, "sh", "-c", script)
    try:
        yield
    finally:
        output_of(*TMUX, "kill-server")


def generate(shape: str, events: int) -> None:
    with open("capture.hfk", "wb") as capture:
        subprocess.run([GENERATE, "hfk", shape, str(events)], stdout=capture, check=True)


def test_plain_lines() -> None:
    truth = json.loads(SAMPLE.with_suffix(".truth.json").read_text().splitlines()[-1])
    text = output_of(HFKREAD, "top", "--interval", "2s", SAMPLE)
    assert re.findall(r"^At (\S+) s", text, re.M) == ["2.0", "4.0", "5.7"], text
    paging = re.search(rf"^ +{truth['pid']} .* ms +(\S+) ms +1 .* swap-in +upload$", text, re.M)
    assert 0.8 <= int(paging[1].replace(",", "")) * 1e6 / truth["wall_ns"] <= 1.02, text
    assert "\033" not in text and max(map(len, text.splitlines())) <= 80


def test_no_paging_is_not_zero() -> None:
    """Not even before the end of another tracer's file, which alone shows that it has none."""
    line = "a-7 [000] ..... {}.000001: dma_fence_{}: driver=a timeline=b context=1 seqno={}\n"
    events = [(n, name, n) for n in range(1, 5) for name in ("init", "signaled")]
    Path("trace.txt").write_text("".join(line.format(*event) for event in events))
    summaries = re.findall("^At .*", output_of(HFKREAD, "top", "trace.txt"), re.M)
    assert len(summaries) > 2 and all("is not recorded" in each for each in summaries), summaries


def test_closed_pipe() -> None:
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([HFKREAD, "top", SAMPLE], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_keys() -> None:
    generate("churn", 50000)
    with terminal("hfkread top --interval 250ms --min-stall 1ns capture.hfk"):
        shows(r"brief-3$")
        press("Space")
        shows("^Paused")
        paused = screen()
        time.sleep(0.6)
        assert screen() == paused
        press("s", "s", "s", "s", "Down", "Enter")
        shows(r"^Paused.*Sorted by name(.|\n)*^brief-\d+ \d+ has had \d stalls?\.")
        second = sorted(re.findall(r"brief-\d+", paused))[1]
        shows(rf"^{second} (.|\n)*staging\n +in \[anon\]")
        press("Enter", "b")
        shows("Arrows scroll")
        press("Escape", "Space")
        # Any later screen will do, since a starved test can miss a given one.
        earlier = "|".join(re.findall(r"brief-\d+", paused))
        shows(rf"^(The capture has ended\. )?Sorted by name(.|\n)* (?!({earlier})$)brief-\d+$")
        output_of(*TMUX, "resize-window", "-x", 30, "-y", 6)
        shows(r"\A(.*\n){5}Arrows choose")
        press("q")
        shows(r"\Astatus 0")


def test_names_stay_text() -> None:
    """Another tracer's file, with a name that holds control characters."""
    line = "\b\a%n\u00e9-7 [000] ..... 1.{}: dma_fence_{}: driver=a timeline=b context=1 seqno=1\n"
    Path("trace.txt").write_text(line.format("000001", "init") + line.format("100001", "signaled"))
    with terminal("hfkread top trace.txt"):
        shows(r"paging is not recorded(.|\n)*has ended(.|\n)* 100 ms +- .*\\x08\\x07%n\u00e9$")
        press("C-c")
        shows(r"\Astatus 0")


def test_terminal_without_a_screen() -> None:
    with terminal(f"TERM=dumb hfkread top {shlex.quote(str(SAMPLE))}"):
        shows(r"plain lines(.|\n)*swap-in +upload(.|\n)*status 0")


def test_progress_of_a_read() -> None:
    generate("mix", 200000)
    slowly = "(head -c 200000 capture.hfk; sleep 1.1; head -c -200000 capture.hfk | tail -c +200001"
    slowly += "; until [ -e go ]; do sleep 0.05; done; tail -c 200000 capture.hfk)"
    with terminal(f"{slowly} | hfkread report - 2>err >/dev/null & {slowly} | hfkread report -"):
        shows(r"\Ahfkread: read \d+ events$")
        output_of(*TMUX, "resize-window", "-y", 60)
        Path("go").touch()
        shows(r"\AHost paging (.|\n)*status 0")
        assert "hfkread: read" not in screen() and not Path("err").read_text()


build("tools", "build/tests/bin/generate")
run_tests("top", globals())
