# SPDX-License-Identifier: GPL-2.0
"""Usage: slow_files.py FOLDER MILLISECONDS

Mounts a file system in which every name is a file of zeroes. A read that does not continue the one
before waits that long first, as a request to an object store does.
"""

import stat
import sys
import time

import fusepy

FILE_BYTES = 4 << 20


class SlowFiles(fusepy.Operations):
    def __init__(self, seek_seconds):
        self.seek_seconds = seek_seconds
        self.positions = {}

    def getattr(self, path, fh=None):
        if path == "/":
            return {"st_mode": stat.S_IFDIR | 0o755, "st_nlink": 2}
        return {"st_mode": stat.S_IFREG | 0o644, "st_nlink": 1, "st_size": FILE_BYTES}

    def read(self, path, size, offset, fh):
        if self.positions.get(path) != offset:
            time.sleep(self.seek_seconds)
        self.positions[path] = offset + size
        return bytes(size)


operations = SlowFiles(int(sys.argv[2]) / 1000)
fusepy.FUSE(operations, sys.argv[1], foreground=True, sync_read=True, attr_timeout=600)
