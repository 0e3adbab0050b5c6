# SPDX-License-Identifier: GPL-2.0
"""A training loop over a dataset of Python objects. It prints a line for each epoch."""

import itertools

import torch
from torch.utils.data import DataLoader, Dataset


class Captions(Dataset):
    def __init__(self):
        self.texts = [bytes(2000) + str(number).encode() for number in range(16000)]

    def __len__(self):
        return 8

    def __getitem__(self, index):
        return torch.tensor(float(sum(len(text) for text in self.texts[index::8])))


loader = DataLoader(Captions(), batch_size=2, num_workers=2)
weights = torch.zeros(2, device="cuda")
for epoch in itertools.count():
    for batch in loader:
        weights.add_(batch.cuda())
    torch.cuda.synchronize()
    print(epoch, flush=True)
