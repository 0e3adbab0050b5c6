# SPDX-License-Identifier: GPL-2.0
"""Usage: score.py FILE. Copies a mapped file to the GPU again and again, a MiB at a time."""

import ctypes
import mmap
import sys
import time

MIB = 1 << 20
cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuInit(0)
# The real CUDA holds a device, by which a monitor finds a running process.
held = open("/dev/dri/renderD128", "rb")
device = ctypes.c_void_p()
cuda.cuMemAlloc_v2(ctypes.byref(device), ctypes.c_size_t(MIB))
with open(sys.argv[1], "rb") as file:
    data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
start = ctypes.addressof(ctypes.c_char.from_buffer(data))
while True:
    for offset in range(0, len(data), MIB):
        cuda.cuMemcpyHtoD_v2(device, ctypes.c_void_p(start + offset), ctypes.c_size_t(MIB))
        time.sleep(0.02)
    print("pass", flush=True)
