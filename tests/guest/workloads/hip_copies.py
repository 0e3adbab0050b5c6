# SPDX-License-Identifier: GPL-2.0
"""Usage: hip_copies.py LIBRARY

Copies and synchronises through HIP, and prints each call with its bytes.
"""

import ctypes
import json
import os
import sys

MIB = 1 << 20
TO_DEVICE, TO_HOST = 1, 2
hip = ctypes.CDLL(sys.argv[1])
device, pinned = ctypes.c_void_p(), ctypes.c_void_p()
host = ctypes.create_string_buffer(b"x" * (8 * MIB))


def call(name, size, *arguments):
    assert not getattr(hip, name)(*arguments), name
    print(json.dumps([name, size]), flush=True)


assert not hip.hipMalloc(ctypes.byref(device), 8 * MIB)
call("hipHostMalloc", MIB, ctypes.byref(pinned), MIB, 0)
call("hipMemcpy", MIB // 2, device, host, MIB // 2, TO_DEVICE)
call("hipMemcpyWithStream", 4 * MIB, device, host, 4 * MIB, TO_DEVICE, None)
call("hipMemcpyAsync", MIB, device, pinned, MIB, TO_DEVICE, None)
call("hipStreamSynchronize", None, None)
call("hipMemcpy", 8 * MIB, host, device, 8 * MIB, TO_HOST)
call("hipDeviceSynchronize", None)
os._exit(0)
