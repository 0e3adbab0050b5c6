#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Usage: check.py [TEST...]

Compares the manual with the code, in both directions, and with the captures that it quotes.
"""

import os
import pathlib
import re
import subprocess
import sys

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "host"))
from serving import TOP, build, run_tests  # noqa: E402

MANUAL = TOP / "Documentation"
PAGES = [TOP / "README.md", *sorted(MANUAL.rglob("*.md"))]
MAX_WORDS = 29550
MAX_COLUMNS = 120
OTHER_TOOLS_OPTIONS = {"--cflags", "--libs", "--now", "--import", "--type", "--output-format"}
OTHER_TOOLS_OPTIONS |= {"--localalloc"}
NO_KEYS = {"CLOCK_MONOTONIC", "getrusage", "null", "cut", "mismatch", "missing", "unread"}
NO_KEYS |= {"fell", "rose", "same", "pageable", "pinned"}


def run(command, folder=TOP):
    path = f"{TOP}/build/bin:{os.environ['PATH']}"
    return subprocess.check_output(
        command, shell=True, text=True, cwd=folder, env={**os.environ, "PATH": path}
    )


def page(name):
    return (MANUAL / f"{name}.md").read_text()


def sources(*patterns):
    return "\n".join(path.read_text() for pattern in patterns for path in TOP.glob(pattern))


def found(pattern, text):
    return set(re.findall(pattern, text, re.MULTILINE))


def prose(text):
    return re.sub(r"^```.*?^```$|^    .*?$", "", text, flags=re.MULTILINE | re.DOTALL)


def first_column(text, heading):
    """The names in backquotes, in the first table whose heading begins so."""
    rows = text[text.index(f"\n| {heading} |") :].split("\n\n")[0].splitlines()[3:]
    return {name for row in rows for name in found(r"`([^`]+)`", row.split("|")[1])}


def assert_same(what, in_code, in_manual):
    assert in_code, f"the code has no {what}"
    lacking, extra = sorted(in_code - in_manual), sorted(in_manual - in_code)
    assert not lacking and not extra, f"{what}: the manual lacks {lacking}, and the code {extra}"


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links():
    reached = {PAGES[0]}
    for path in PAGES:
        for link in found(r"\]\(([^)]+)\)", prose(path.read_text())):
            name, _, anchor = link.partition("#")
            target = (path.parent / name).resolve() if name else path
            assert target.exists(), f"{path.name}: {link}"
            assert not anchor or anchor in anchors(target), f"{path.name}: {link}"
            if path == PAGES[0]:
                reached.add(target)
    assert reached >= set(PAGES), f"the README does not lead to {set(PAGES) - reached}"


def test_named_files_exist():
    for path in PAGES:
        for name in found(r"`((?:include|kmod|lib|tests|tools)/[\w./-]+)", path.read_text()):
            is_made_up = "NAME" in name or name == "lib/hfk/hfk.py"
            assert is_made_up or (TOP / name).exists(), f"{path.name}: {name}"
    for name in found(r"Documentation/[\w/-]+\.\w+", run("git grep -h Documentation/")):
        assert (TOP / name).exists(), name


def test_size():
    words = sum(len(path.read_text().split()) for path in PAGES)
    assert words <= MAX_WORDS, f"{words} words"
    for path in PAGES:
        for line in path.read_text().splitlines():
            assert len(line) <= MAX_COLUMNS or line[0] == "|", f"{path.name}: {line}"


def options_in(text):
    return found(r"(?<![\w-])--[a-z][a-z-]*", text)


def test_options():
    text = page("reference/commands")
    groups = {
        "those for watching": re.search(r"The options for watching are [^.]*", text)[0],
        "the filters": re.search(r"The filters are [^.]*", text)[0],
        "Those of `record`": re.search(r"\| `record` \|.*", text)[0],
    }
    subcommands = found(r"^  (\w+)  ", run("hfkread --help"))
    assert_same("subcommands", subcommands, first_column(text, "Subcommand"))
    every = {"--help", "--version"}
    for subcommand in subcommands:
        options = found(r"^  (?:-\w,|   ) (--[\w-]+)", run(f"hfkread {subcommand} --help"))
        row = re.search(rf"\| `{subcommand}` \|.*", text)[0]
        for words, listed in reversed(groups.items()):
            row = row.replace(words, listed)
        assert_same(f"options of {subcommand}", options, options_in(row) | {"--help"})
        every |= options
    man_page = (MANUAL / "hfkread.1").read_text().replace("\\-", "-")
    assert_same("options of the man page", every, options_in(re.sub(r"\\f.", " ", man_page)))
    for path in PAGES:
        unknown = options_in(path.read_text()) - every - OTHER_TOOLS_OPTIONS
        assert not unknown, f"{path.name}: {unknown}"


def test_json_keys():
    code = sources("lib/output/*.c", "lib/output/json/*.c")
    keys = found(r'(?:json|add|put)_\w+\([^"();]*,\s*"(\w+)"', code)
    keys |= found(r'\\"(\w+)\\":', code) | found(r'\[HFK_LIST_\w+\] = \{? ?"(\w+)"', code)
    keys |= found(r'\{ "(\w+)", fill_', code)
    named = found(r"`(\w+)`", page("reference/json").split("## SQL")[0])
    assert_same("keys", keys, named - NO_KEYS)


def test_metrics():
    code = sources("lib/output/live/openmetrics.c")
    families = re.findall(r'begin_family\(&?page, "(\w+)", "(\w+)"', code)
    sums = re.findall(r'\{ "(\w+)", "host_\1"', code)
    metrics = {f"hfk_{name}{'_total' * (kind == 'counter')}" for name, kind in families}
    metrics |= {f"hfk_{name}_total" for name in sums}
    text = page("reference/monitor")
    assert_same("metrics", metrics, first_column(text, "Metric"))
    alerts = found(r"alert: (\w+)", sources("tools/dashboards/alerts.yml"))
    assert_same("alerts", alerts, first_column(text, "Alert"))


def test_causes():
    causes = found(r'^\tX\(\w+, "([\w-]+)"\)', sources("include/shared/causes.h"))
    assert_same("causes", causes, first_column(page("reference/causes"), "`cause`"))


def test_blind_spots():
    """Each phrase that the guide tells a reader to look for is one that hfk prints."""
    code = re.sub(r'"\s+"', "", sources("lib/**/*.[ch]"))
    for phrase in found(r'^\| "(.*?)" \|', page("guide/blind-spots")):
        assert phrase in code, phrase


def assert_quotes(quoted, output, place):
    """A line of three dots stands for any lines."""
    lines = [r"(?:.*\n)*?" if line == "..." else re.escape(line) + r" *\n" for line in quoted]
    assert re.fullmatch("".join(lines), output), f"{place} should be a part of:\n{output}"


def test_quoted_output():
    """A block of the console that shows output runs on the captures that are kept for its page."""
    quotes = 0
    for path in PAGES:
        folder = TOP / "tests/data/guide" / path.stem.replace("README", "model-loading")
        for block in re.findall(r"^```console\n\$ (.*?)^```$", path.read_text(), re.M | re.S):
            command, *quoted = block.splitlines()
            assert_quotes(quoted, run(command, folder), f"{path.name}: {command}")
            quotes += 1
    assert quotes >= 10


build("tools")
run_tests("manual", globals())
