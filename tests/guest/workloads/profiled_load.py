# SPDX-License-Identifier: GPL-2.0
"""Usage: profiled_load.py MODEL

On a second thread and under PyTorch's profiler, copies a cold mapped file into a tensor, between
two copies that need no disk. Writes trace.json, and prints what the cold copy took.
"""

import json
import os
import resource
import sys
import threading
import time

# This NumPy needs cmpxchg16b, which the guest does not offer.
sys.modules["numpy"] = None

import torch  # noqa: E402
from torch.profiler import ProfilerActivity, profile, record_function  # noqa: E402

torch.set_num_threads(1)
size = os.path.getsize(sys.argv[1])
warm, tensor = torch.ones(size, dtype=torch.uint8), torch.ones(size, dtype=torch.uint8)


def major_faults():
    return resource.getrusage(resource.RUSAGE_THREAD).ru_majflt


def load():
    with open(sys.argv[1]) as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    weights = torch.from_file(sys.argv[1], size=size, dtype=torch.uint8)
    with profile(activities=[ProfilerActivity.CPU]) as profiler:
        with record_function("before"):
            tensor.copy_(warm)
        with record_function("load"):
            major, begin = major_faults(), time.monotonic_ns()
            tensor.copy_(weights)
            wall_ns, major = time.monotonic_ns() - begin, major_faults() - major
        with record_function("after"):
            tensor.copy_(weights)
    profiler.export_chrome_trace("trace.json")
    print(json.dumps({"wall_ns": wall_ns, "major": major, "pid": os.getpid()}))


thread = threading.Thread(target=load)
thread.start()
thread.join()
