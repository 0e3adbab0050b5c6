# SPDX-License-Identifier: GPL-2.0
"""Usage: copies.py cuda|hip|torch FILE

Copies warm, untouched and cold memory to the first GPU, and prints its own measurement of each.
"""

import ctypes
import json
import mmap
import os
import sys
import time

import hfk

SIZE = int(os.environ.get("WORKLOAD_MIB", 256)) << 20
STATUS_ABSENT = 77


def need(condition):
    if not condition:
        sys.exit(STATUS_ABSENT)


def load(*names):
    for name in names:
        try:
            return ctypes.CDLL(name)
        except OSError:
            pass
    sys.exit(STATUS_ABSENT)


def pointer_to(memory):
    return ctypes.byref(ctypes.c_char.from_buffer(memory))


def cuda():
    driver, size = load("libcuda.so.1"), ctypes.c_size_t(SIZE)
    device, context, target = ctypes.c_int(), ctypes.c_void_p(), ctypes.c_void_p()
    need(not driver.cuInit(0) and not driver.cuDeviceGet(ctypes.byref(device), 0))
    assert not driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), device)
    assert not driver.cuCtxSetCurrent(context)
    assert not driver.cuMemAlloc_v2(ctypes.byref(target), size)
    return lambda memory: driver.cuMemcpyHtoD_v2(target, pointer_to(memory), size)


def hip():
    runtime = load(*(f"libamdhip64.so.{release}" for release in (7, 6, 5)))
    target, size = ctypes.c_void_p(), ctypes.c_size_t(SIZE)
    need(not runtime.hipMalloc(ctypes.byref(target), size))
    return lambda memory: runtime.hipMemcpy(target, pointer_to(memory), size, 1)


def torch():
    try:
        import torch
    except ImportError:
        sys.exit(STATUS_ABSENT)
    need(torch.cuda.is_available())
    target = torch.empty(SIZE, dtype=torch.uint8, device="cuda")
    return lambda memory: target.copy_(torch.frombuffer(memory, dtype=torch.uint8)) is None


def measure(copy, name, memory):
    time.sleep(0.05)
    with hfk.range(name):
        begin, before = time.monotonic_ns(), os.times().user
        assert not copy(memory)
        wall_ns, user_s = time.monotonic_ns() - begin, os.times().user - before
    print(json.dumps({"memory": name, "wall_ns": wall_ns, "user_ns": round(user_s * 1e9)}))


def main(runtime, path):
    copy = {"cuda": cuda, "hip": hip, "torch": torch}[runtime]()
    warm, untouched = bytearray(b"hfk!") * (SIZE // 4), mmap.mmap(-1, SIZE, mmap.MAP_PRIVATE)
    untouched.madvise(mmap.MADV_NOHUGEPAGE)
    with open(path, "w+b") as file:
        file.write(warm)
        file.flush()
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        cold = mmap.mmap(file.fileno(), SIZE, mmap.MAP_PRIVATE)
    for _ in range(3):
        copy(warm)
    for name, memory in ("warm", warm), ("untouched", untouched), ("cold-file", cold):
        measure(copy, name, memory)


main(*sys.argv[1:])
