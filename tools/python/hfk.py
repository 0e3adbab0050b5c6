# SPDX-License-Identifier: LGPL-2.1
"""Names a part of a Python program in hfk's reports. Copy this file, or put its folder on the path.

    with hfk.range("load"):
        ...

It needs nothing but the standard library, and does no harm where nobody records.
"""

import contextlib
import ctypes
from typing import Iterator, Optional

_PRCTL_RANGE = 0x68666B72

# These calls are brief, so they keep the GIL.
_process = ctypes.PyDLL(None)
_preloaded = getattr(_process, "hfk_range", None)
_prctl = getattr(_process, "prctl", None)


def _send(name: Optional[bytes]) -> None:
    if _preloaded:
        _preloaded(name)
    elif _prctl:
        text = b"E" if name is None else b"B||" + name
        _prctl(_PRCTL_RANGE, text, ctypes.c_size_t(len(text)), None, None)


@contextlib.contextmanager
def range(name: str) -> Iterator[None]:
    """Labels the GPU work that this thread submits meanwhile. It also serves as a decorator."""
    _send(name.encode(errors="replace"))
    try:
        yield
    finally:
        _send(None)
