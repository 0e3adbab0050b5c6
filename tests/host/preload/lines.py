# SPDX-License-Identifier: GPL-2.0
"""Usage: lines.py RUNTIME [MIB]

Touches new memory and then copies it: in the main thread, in another thread, and in a forked child,
with the GIL and without. Prints the interpreter's own stack for each. With MIB, it first waits for
a line on stdin.
"""

import ctypes
import json
import mmap
import os
import sys
import threading

import hfk

SIZE = int(sys.argv[2] if sys.argv[2:] else 96) << 20
cuda = ctypes.CDLL(sys.argv[1])
cuda.cuMemcpyHtoD_v2.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t]
libraries = {"held": ctypes.PyDLL(None), "released": ctypes.CDLL(None)}


def note_stack(frames):
    frame = sys._getframe(1)
    while frame:
        name = getattr(frame.f_code, "co_qualname", frame.f_code.co_name)
        frames.append([name, frame.f_code.co_filename, frame.f_lineno])
        frame = frame.f_back
    return 1


class Batch:
    def füllen_数据(self, gil):
        memory, frames = mmap.mmap(-1, SIZE, mmap.MAP_PRIVATE), []
        memory.madvise(mmap.MADV_NOHUGEPAGE)
        address = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(memory)))
        with hfk.range(gil):
            cuda.cuCtxSynchronize()
            libraries[gil].memset(address, note_stack(frames), ctypes.c_size_t(SIZE))
            cuda.cuMemcpyHtoD_v2(1, address, 4096)
        print(
            json.dumps({"tid": threading.get_native_id(), "gil": gil, "frames": frames}), flush=True
        )


def work():
    # sorted() puts a frame of C between two of Python.
    sorted(libraries, key=lambda gil: Batch().füllen_数据(gil) or 0)


if sys.argv[2:]:
    print("ready", file=sys.stderr, flush=True)
    input()
work()
thread = threading.Thread(target=work)
thread.start()
thread.join()
if not os.fork():
    work()
    os._exit(0)
os.wait()
