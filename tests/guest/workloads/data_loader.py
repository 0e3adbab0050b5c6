# SPDX-License-Identifier: GPL-2.0
"""Usage: data_loader.py

A PyTorch DataLoader with four workers reads a cold mapped file, and each batch becomes a job. In
the first epoch the jobs are short, so the loop waits. In the second the loader keeps ahead.
"""

import ctypes
import time

import torch.utils.data

import native

WORKERS = 4
BATCHES = 16
BATCH_MIB = 1
STEP_SECONDS = {"behind": 0, "ahead": 1}


class Samples(torch.utils.data.Dataset):
    def __init__(self, buffer):
        self.buffer = buffer

    def __len__(self):
        return BATCHES

    def __getitem__(self, index):
        size = BATCH_MIB * native.MIB
        sample = torch.zeros(size, dtype=torch.uint8)
        with native.Truth() as load:
            ctypes.memmove(sample.data_ptr(), self.buffer.bytes + index * size, size)
        return sample, bytes(load)


def run_epoch(name):
    buffer = native.make_buffer("model", BATCHES * BATCH_MIB)
    loader = torch.utils.data.DataLoader(Samples(buffer), batch_size=None, num_workers=WORKERS)
    batches = iter(loader)
    truths = []
    native.run_job()
    for _ in range(BATCHES):
        with native.Truth() as wait:
            _, load = next(batches)
        native.run_job()
        truths += [(native.Truth.from_buffer_copy(bytes(load)), "load"), (wait, "wait")]
        time.sleep(STEP_SECONDS[name])
    for truth, role in truths:
        truth.print(buffer, f"{role} {name}")


for epoch in STEP_SECONDS:
    run_epoch(epoch)
