# SPDX-License-Identifier: GPL-2.0
"""Usage: python_shapes.py start-up|model|gil

The shapes that take a real interpreter: its start-up, and its lock.
"""

import _thread
import ctypes
import sys
import time

import native


def start_up():
    native.run_job()


def model():
    buffer = native.make_buffer("model", 4)
    staging = ctypes.create_string_buffer(buffer.size)
    with native.Truth() as truth:
        ctypes.memmove(staging, buffer.bytes, buffer.size)
    native.run_job()
    truth.print(buffer, "load")


def submit_beside_pager(library, buffer):
    """Submits jobs while a thread pages through that library, and then keeps the GIL a while."""
    truth = native.Truth()
    done = []

    def page():
        time.sleep(0.03)
        with truth:
            library.touch(ctypes.byref(buffer))
        native.with_gil.spin_ms(20)
        done.append(True)

    _thread.start_new_thread(page, ())
    while not done:
        native.without_gil.spin_ms(2)
        native.run_job()
    return truth


def gil():
    held, released = native.make_buffer("swap", 3), native.make_buffer("swap", 1)
    native.run_job()
    submit_beside_pager(native.with_gil, held).print(held, "held")
    submit_beside_pager(native.without_gil, released).print(released, "released")


{"start-up": start_up, "model": model, "gil": gil}[sys.argv[1]]()
