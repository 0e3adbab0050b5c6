# SPDX-License-Identifier: GPL-2.0
"""Usage: loaders.py SLOW_FOLDER REMEDY...

Runs a DataLoader that earns each remedy, and then with the remedy, in one process, since PyTorch
takes minutes to import in the guest. Each run leaves REMEDY/STATE.hfk and REMEDY/STATE.json.
"""

import itertools
import json
import os
import pathlib
import signal
import subprocess
import sys
import time

import torch.utils.data

import native

file_numbers = itertools.count(step=1000)


class Samples(torch.utils.data.Dataset):
    def __init__(self, count, load):
        self.count = count
        self.load = load

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return self.load(index)


def persistent_workers(is_cured):
    """The workers count references in every page of a list, as they do with any Python objects."""
    names = [bytes(4000) + str(number).encode() for number in range(8000)]
    samples = Samples(2, lambda index: sum(len(name) for name in names))
    return 5, torch.utils.data.DataLoader(samples, num_workers=1, persistent_workers=is_cured)


def more_workers(is_cured):
    first = next(file_numbers)

    def load(index):
        with open(f"{sys.argv[1]}/{first + index}", "rb", buffering=0) as file:
            return len(file.read(4096))

    workers, ahead = (4, 4) if is_cured else (1, 2)
    return 1, torch.utils.data.DataLoader(
        Samples(16, load), num_workers=workers, prefetch_factor=ahead
    )


def smaller_batches(is_cured):
    image = torch.ones(4 << 20, dtype=torch.uint8 if is_cured else torch.float32)
    return 1, torch.utils.data.DataLoader(Samples(12, lambda index: image), num_workers=1)


def run(remedy, state):
    epochs, loader = globals()[remedy.replace("-", "_")](state == "cured")
    command = ["hfkread", "record", "-o", f"{remedy}/{state}.hfk", "-p", str(os.getpid())]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as recorder:
        assert any("recording" in line for line in recorder.stderr)
        native.run_job()
        begin = time.monotonic_ns()
        for _ in range(epochs):
            for _ in loader:
                native.run_job()
        truth = {"pid": os.getpid(), "wall_ns": time.monotonic_ns() - begin}
        recorder.send_signal(signal.SIGINT)
        recorder.stderr.read()
    pathlib.Path(f"{remedy}/{state}.json").write_text(json.dumps(truth))


list(torch.utils.data.DataLoader(Samples(2, torch.ones), num_workers=1))
for name in sys.argv[2:]:
    os.mkdir(name)
    run(name, "sick")
    run(name, "cured")
