# SPDX-License-Identifier: GPL-2.0
"""Copies a mapped checkpoint to the GPU under PyTorch's profiler, which writes trace.json."""

import os

import torch
from torch.profiler import ProfilerActivity, profile, record_function

weights = torch.from_file("weights.bin", size=os.path.getsize("weights.bin"), dtype=torch.uint8)
torch.ones(1).cuda()
with profile(activities=[ProfilerActivity.CPU]) as profiler, record_function("load weights"):
    layers = [layer.cuda() for layer in weights.chunk(4)]
profiler.export_chrome_trace("trace.json")
