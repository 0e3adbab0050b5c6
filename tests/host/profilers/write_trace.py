# SPDX-License-Identifier: GPL-2.0
"""Usage: write_trace.py kineto|nsight|rocprof NAME hidden|exposed [ERROR_NS]
       write_trace.py large MEGABYTES

Writes the file that a profiler would have left beside the capture overlap.hfk, on a clock that is
wrong by ERROR_NS. That program's kernels each ended as a synchronise returned. They were launched
after the previous one, and so hid the paging between the two, or else just before it. "large"
prints a Kineto trace of a steady loop.
"""

import json
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[3]
CAPTURE = TOP / "tests/data/programs/overlap.hfk"
BOOTED_NS = 1798281533261000000
KINETO_EPOCH_NS = 7889238 * 10**9
OVERHEAD_NS = 8000


def read_story(shape, shift):
    """The pid, and rows of (kind, name, correlation, begin, end)."""
    events = subprocess.check_output([TOP / "build/bin/hfkread", "events", CAPTURE], text=True)
    edges = re.findall(r"(\d+)\.(\d+) \S+ (?:call|return) +(\d+)", events)
    times = [int(seconds + ns) + shift for seconds, ns, _ in edges]
    rows = [("call", "DeviceSynchronize", 1, times[0] - OVERHEAD_NS, times[1] + OVERHEAD_NS)]
    for step, (free, begin, end) in enumerate(zip(times[1::2], times[2::2], times[3::2]), 1):
        launch = free + 50000 if shape == "hidden" else begin - 50000
        rows += [
            ("range", f"step {step}", 0, free + 20000, end + 15000),
            ("call", "LaunchKernel", 2 * step, launch, launch + 10000),
            ("kernel", "gemm", 2 * step, launch + 15000, end - 5000),
            ("call", "DeviceSynchronize", 2 * step + 1, begin - OVERHEAD_NS, end + OVERHEAD_NS),
        ]
    return int(edges[0][2]), rows


def kineto_event(pid, kind, name, correlation, begin, end):
    category = {"range": "cpu_op", "call": "cuda_runtime", "kernel": "kernel"}[kind]
    name = json.dumps("cuda" + name if kind == "call" else name)
    owner = '"pid": 0, "tid": 7' if kind == "kernel" else f'"pid": {pid}, "tid": {pid}'
    return (
        f'  {{\n    "ph": "X", "cat": "{category}", "name": {name}, {owner},\n'
        f'    "ts": {begin // 1000}.{begin % 1000:03}, "dur": {(end - begin) / 1000},\n'
        f'    "args": {{"External id": {correlation}, "correlation": {correlation}}}\n  }}'
    )


def write_kineto(name, pid, rows):
    base = rows[0][3] // KINETO_EPOCH_NS * KINETO_EPOCH_NS
    events = ",\n".join(kineto_event(pid, *row[:3], row[3] - base, row[4] - base) for row in rows)
    with open(name, "w") as out:
        out.write(f'{{\n"traceEvents": [\n{events}\n],\n"baseTimeNanoseconds": {base}\n}}\n')


def write_nsight(name, pid, rows):
    base, process = rows[0][3] - 10**9, 1 << 48 | pid << 24
    with sqlite3.connect(name) as out:
        out.executescript(f"""
            CREATE TABLE TARGET_INFO_SESSION_START_TIME AS SELECT {base} AS utcEpochNs;
            CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);
            CREATE TABLE NVTX_EVENTS (start, end, eventType, text, textId, globalTid);
            CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
            CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL
                (start, end, deviceId, streamId, correlationId, globalPid);""")
        for number, (kind, text, correlation, begin, end) in enumerate(rows):
            table, *values = {
                "range": ("NVTX_EVENTS", 59, text, None, process | pid),
                "call": ("CUPTI_ACTIVITY_KIND_RUNTIME", process | pid, correlation, number),
                "kernel": ("CUPTI_ACTIVITY_KIND_KERNEL", 0, 7, correlation, process),
            }[kind]
            values = [begin - base, end - base, *values]
            out.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(values))})", values)
            out.execute("INSERT INTO StringIds VALUES (?, ?)", (number, f"cuda{text}_v3020"))


def write_rocprof(name, pid, rows):
    times = '"Correlation_Id","Start_Timestamp","End_Timestamp"'
    host = '"Domain","Function","Process_Id","Thread_Id"'
    device = '"Kind","Agent_Id","Stream_Id","Thread_Id","Kernel_Name"'
    for own, file, columns, fields in [
        ("range", "marker_api", host, '"MARKER_CORE_RANGE_API","{0}",{1},{1}'),
        ("call", "hip_api", host, '"HIP_RUNTIME_API","hip{0}",{1},{1}'),
        ("kernel", "kernel", device, '"KERNEL_DISPATCH","Agent 2",0,{1},"{0}(float*, int)"'),
    ]:
        with open(f"{name}_{file}_trace.csv", "w") as out:
            print(columns, times, sep=",", file=out)
            for kind, text, *numbers in rows:
                if kind == own:
                    print(fields.format(text, pid), *numbers, sep=",", file=out)


def print_large(megabytes):
    """In each step of 100 us, a kernel runs for 60. The number of steps goes to stderr."""
    rows = [("range", "aten::linear", 0, 0, 50000), ("range", "aten::addmm", 0, 5000, 45000)]
    rows += [("call", "LaunchKernel", 0, 10000, 20000), ("kernel", "gemm", 0, 25000, 85000)]
    step_text = "".join(kineto_event(7, *row) + ",\n" for row in rows)
    step_text = step_text.replace('": 0}', '": @}').replace('"ts": 0.', '"ts": @00.')
    step_text = re.sub(r'"ts": (\d+)\.', lambda time: f'"ts": @{int(time[1]):02}.', step_text)
    steps = megabytes * 10**6 // len(step_text.replace("@", "10000000"))
    print('{"traceEvents": [')
    for step in range(10**7, 10**7 + steps):
        sys.stdout.write(step_text.replace("@", str(step)))
    print("{}]}")
    print(steps, file=sys.stderr)


if sys.argv[1] == "large":
    print_large(int(sys.argv[2]))
else:
    profiler, name, shape, *error = sys.argv[1:]
    shift = sum(map(int, error)) + (0 if profiler == "rocprof" else BOOTED_NS)
    globals()["write_" + profiler](name, *read_story(shape, shift))
