# SPDX-License-Identifier: GPL-2.0
"""Usage: torch_steps.py hidden|exposed

A loop of PyTorch's that touches new memory in each step: while its kernel runs, or before the
launch. Prints how long those touches took in all, and their line.
"""

import ctypes
import inspect
import json
import sys
import time

import torch

weights = torch.zeros(1, device="cuda")
weights.add_(1).item()
torch.ones(1 << 20)
torch.set_num_threads(1)
ctypes.CDLL("libcuda.so.1").standInSetKernelTime(1500000)
touches_ns = 0
with torch.autograd.profiler.emit_nvtx():
    for step in range(3):
        if sys.argv[1] == "hidden":
            weights.add_(1)
        begin = time.monotonic_ns()
        line, _ = inspect.currentframe().f_lineno, len(torch.ones(64 << 20))
        touches_ns += time.monotonic_ns() - begin
        if sys.argv[1] == "exposed":
            weights.add_(1)
        weights.item()
print(json.dumps({"wall_ns": touches_ns, "line": line}))
