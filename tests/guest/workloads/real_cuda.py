# SPDX-License-Identifier: GPL-2.0
"""Usage: real_cuda.py LIBCUDA

Finds NVIDIA's functions as libcudart does. Prints each call's exported name, bytes and result.
"""

import ctypes
import json
import sys

SIZE, VERSION, PER_THREAD = 3 << 20, 12090, 2
cuda = ctypes.CDLL(sys.argv[1])
host, out = ctypes.create_string_buffer(SIZE), ctypes.c_void_p()
device, size = ctypes.c_void_p(1 << 46), ctypes.c_size_t(SIZE)


def call(name, suffix, flags, moved, *arguments):
    address = ctypes.c_void_p()
    assert not cuda.cuGetProcAddress_v2(name.encode(), ctypes.byref(address), VERSION, flags, None)
    function = cuda._FuncPtr(address.value)
    print(json.dumps([name + suffix, moved, function(*arguments)]))


for flags, blocking, queued in ((0, "", ""), (PER_THREAD, "_ptds", "_ptsz")):
    call("cuMemcpy", blocking, flags, SIZE, device, host, size)
    call("cuMemcpyHtoD", "_v2" + blocking, flags, SIZE, device, host, size)
    call("cuMemcpyDtoHAsync", "_v2" + queued, flags, SIZE, host, device, size, None)
    call("cuMemHostRegister", "_v2", flags, SIZE, host, size, 0)
    call("cuMemHostAlloc", "", flags, SIZE, ctypes.byref(out), size, 0)
    call("cuStreamSynchronize", queued, flags, None, None)
    call("cuEventSynchronize", "", flags, None, None)
    call("cuCtxSynchronize", "", flags, None)
