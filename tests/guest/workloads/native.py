# SPDX-License-Identifier: GPL-2.0
"""The C workloads' jobs, buffers and measurements, for the Python ones."""

import ctypes
import os

MIB = 1 << 20


class Buffer(ctypes.Structure):
    _fields_ = [("bytes", ctypes.c_void_p), ("size", ctypes.c_size_t), ("write", ctypes.c_bool)]


class Truth(ctypes.Structure):
    _fields_ = [
        ("begin_ns", ctypes.c_uint64),
        ("realtime_ns", ctypes.c_uint64),
        ("wall_ns", ctypes.c_uint64),
        ("faults", ctypes.c_long),
        ("major", ctypes.c_long),
        ("sleeps", ctypes.c_long),
        ("pid", ctypes.c_int),
        ("tid", ctypes.c_int),
    ]

    def __enter__(self):
        with_gil.begin_truth(ctypes.byref(self))
        return self

    def __exit__(self, *exception):
        with_gil.end_truth(ctypes.byref(self))

    def print(self, buffer, role):
        more = f'"role": "{role}"'.encode()
        with_gil.print_truth_and(ctypes.byref(self), ctypes.byref(buffer), more)


LIBRARY = os.environ["TOP"] + "/build/tests/bin/libworkload.so"
with_gil = ctypes.PyDLL(LIBRARY)
without_gil = ctypes.CDLL(LIBRARY)
assert ctypes.c_size_t.in_dll(with_gil, "truth_size").value == ctypes.sizeof(Truth)
with_gil.make_buffer.restype = Buffer
with_gil.open_gpus()
run_job = with_gil.run_job


def make_buffer(kind, mib):
    return with_gil.make_buffer(kind.encode(), ctypes.c_size_t(mib * MIB))
