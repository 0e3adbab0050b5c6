# SPDX-License-Identifier: GPL-2.0
"""Turns hfk's events in the text of ftrace, trace-cmd or perf into a JSON list."""

import json
import re
import sys

LINE = re.compile(r"(\d+) +\[\d+\].* (\d+)\.(\d+): +(?:hfk:)?(hfk_\w+): +(.*)")
FIELD = re.compile(r"(name|cgroup|submitter)=(.*)|(\w+)=(\S*)")


def value_of(text: str) -> int | str:
    try:
        return int(text, 0)
    except ValueError:
        return text


def read_event(line: re.Match[str]) -> dict[str, int | str]:
    thread, seconds, fraction, name, fields = line.groups()
    event: dict[str, int | str] = {
        "event": name,
        "thread": int(thread),
        "time": int(seconds + fraction.ljust(9, "0")),
    }
    for last_key, last_text, key, text in FIELD.findall(fields):
        event[last_key or key] = last_text if last_key else value_of(text)
    return event


json.dump([read_event(line) for line in map(LINE.search, sys.stdin) if line], sys.stdout)
