#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: compare_fields.py TABLE EVENTS FTRACE MODULE...

Checks that the output of "hfkread events" and ftrace's text hold the same events of those
modules, with the same value in every field. TABLE is fired-events.txt.
"""

import re
import string
import sys


def number(text):
    # hfkread prints a large number as 16 hex digits.
    return int(text, 16 if len(text) == 16 else 10)


def field_pattern(text, form):
    if form == "-":
        return ""
    if form == "p":
        if number(text) == 0:
            sys.exit("a pointer was decoded as 0")
        return r"(0x)?([0-9a-f]+|\(_+ptrval_+\))"
    if form == "i":
        return str((number(text) + 2**31) % 2**32 - 2**31)
    if form or re.fullmatch(r"\d+|[0-9a-f]{16}", text):
        return re.escape(format(number(text), form))
    return re.escape(text)


def expected_pattern(template, fields):
    parts = list(string.Formatter().parse(template))
    unchecked = set(fields) ^ {name for _, name, _, _ in parts if name}
    if unchecked:
        sys.exit(f"the table and hfk disagree on the fields {unchecked} of: {template}")
    return "".join(
        re.escape(literal) + (field_pattern(fields[name], form) if name else "")
        for literal, name, form, _ in parts
    )


def compare(event, template, events, ftrace):
    decoded = re.findall(rf" event={event} (.*)", events)
    printed = re.findall(rf": {event}: (.*)", ftrace)
    if not printed or len(decoded) != len(printed):
        sys.exit(f"hfk has {len(decoded)} of {event}, and ftrace {len(printed)}")
    count = 0
    for ours, theirs in zip(decoded, printed):
        fields = dict(re.findall(r"(\w+)=(.*?)(?= \w+=|$)", ours))
        if not re.fullmatch(expected_pattern(template, fields), theirs.strip()):
            sys.exit(f"{event} differs:\n  hfk:    {ours}\n  ftrace: {theirs}")
        count += len(fields) - template.count(":p}") - template.count(":-}")
    return count


def read(path):
    with open(path, encoding="utf-8") as file:
        return file.read()


def main():
    table, events, ftrace = (read(path) for path in sys.argv[1:4])
    rows = [line.split(" ", 2) for line in table.splitlines()]
    counts = [
        compare(row[1].split(":")[1], row[2], events, ftrace)
        for row in rows
        if row[0] in sys.argv[4:]
    ]
    if not counts:
        sys.exit("no event was compared")
    print(f"measured: {sum(counts)} values of {len(counts)} tracepoints agree with ftrace")


main()
