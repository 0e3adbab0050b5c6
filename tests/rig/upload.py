# SPDX-License-Identifier: GPL-2.0
"""Usage: upload.py FILE

Writes a texture to FILE, and uploads it with OpenGL four times: from memory, and the last time
from a mapping of the file, once that has left the page cache. Prints how long each upload took.
"""

import ctypes
import mmap
import os
import sys
import time
from ctypes import c_int, c_void_p

SIDE = 8192
SIZE = 4 * SIDE * SIDE
EGL_PLATFORM_SURFACELESS = 0x31DD
EGL_CONTEXT_MAJOR_VERSION = 0x3098
EGL_NONE = 0x3038
GL_TEXTURE_2D = 0xDE1
GL_RGBA = 0x1908
GL_UNSIGNED_BYTE = 0x1401

egl = ctypes.CDLL("libEGL.so.1")
for function in egl.eglGetProcAddress, egl.eglGetPlatformDisplay, egl.eglCreateContext:
    function.restype = c_void_p


def look_up(name):
    return ctypes.CFUNCTYPE(None, *[c_int] * 8, c_void_p)(egl.eglGetProcAddress(name))


def start_gl():
    display = c_void_p(egl.eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS, None, None))
    egl.eglInitialize(display, None, None)
    context = egl.eglCreateContext(
        display, None, None, (c_int * 3)(EGL_CONTEXT_MAJOR_VERSION, 2, EGL_NONE)
    )
    if not context or not egl.eglMakeCurrent(display, None, None, c_void_p(context)):
        sys.exit("OpenGL ES did not start")
    look_up(b"glTexImage2D")(
        GL_TEXTURE_2D, 0, GL_RGBA, SIDE, SIDE, 0, GL_RGBA, GL_UNSIGNED_BYTE, None
    )


def upload(pixels):
    address = ctypes.addressof(ctypes.c_char.from_buffer(pixels))
    begin = time.monotonic()
    tex_sub_image(GL_TEXTURE_2D, 0, 0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, address)
    print(f"{(time.monotonic() - begin) * 1000:.0f}")


with open(sys.argv[1], "w+b") as file:
    warm = bytearray(b"hfk!") * (SIZE // 4)
    file.write(warm)
    file.flush()
    os.fsync(file.fileno())
    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    cold = mmap.mmap(file.fileno(), SIZE, mmap.MAP_PRIVATE)

start_gl()
tex_sub_image = look_up(b"glTexSubImage2D")
for source in warm, warm, warm, cold:
    upload(source)
