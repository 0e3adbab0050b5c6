# SPDX-License-Identifier: GPL-2.0
"""Between two calls, computes on one line in Python and on one in zlib. Prints their times."""

import ctypes
import sys
import time
import zlib

cuda = ctypes.CDLL("libcuda.so.1")
text = bytes(range(256)) * 4096


def step():
    begin = time.monotonic_ns()
    first, count, end = sys._getframe().f_lineno + 1, 0, begin + 400_000_000
    while time.monotonic_ns() < end: count += 1  # fmt: skip # noqa: E701
    middle = time.monotonic_ns()
    second, end = sys._getframe().f_lineno + 1, middle + 800_000_000
    while time.monotonic_ns() < end: zlib.crc32(text)  # fmt: skip # noqa: E701
    return (first, middle - begin), (second, time.monotonic_ns() - middle)


cuda.cuCtxSynchronize()
touched = b"x" * (4 << 20)
lines = step()
cuda.cuMemcpyHtoD_v2(1, touched, 1)
for line, ns in lines:
    print(f'{{"line": {line}, "wall_ns": {ns}}}')
