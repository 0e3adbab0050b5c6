# SPDX-License-Identifier: GPL-2.0
"""Usage: python_pairs.py RUNS PAIR...

Runs each pair healthy and sick in turn, in one process, since PyTorch takes minutes to import in
the guest. Each run leaves PAIR/STATE-N.hfk, and its time in PAIR/STATE-N.ns. CUDA is the stand-in.
A pair is a generator. It prepares a run, yields, does the work that is timed, and ends.
"""

import concurrent.futures
import contextlib
import ctypes
import gc
import importlib
import itertools
import mmap
import os
import pathlib
import queue
import signal
import subprocess
import sys
import threading
import time

import numpy

MIB = 1 << 20
MADV_PAGEOUT = 21
DISK = pathlib.Path("/run/hfk/disk")
MODEL = DISK / "field-model.bin"
MODEL_MIB = int(os.environ.get("WORKLOAD_MIB", 16))
BATCHES = 8
SAMPLES = 24

libc = ctypes.CDLL(None)
libc.mincore.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p]
cuda = ctypes.CDLL(f"{os.environ['TOP']}/build/tests/runtime/libcuda.so.1")
cuda.cuMemcpyHtoD_v2.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t]
cuda.cuInit(0)
device_buffer = ctypes.c_void_p()
cuda.cuMemAlloc_v2(ctypes.byref(device_buffer), ctypes.c_size_t(MODEL_MIB * MIB))
staging = numpy.ones(MODEL_MIB * MIB // BATCHES, numpy.uint8)
kept = {}


def upload(array):
    assert not cuda.cuMemcpyHtoD_v2(device_buffer, array.ctypes.data, array.nbytes)


def compute(seconds):
    """Runs for so long without the GIL, and touches no new memory."""
    scratch = kept.setdefault("scratch", numpy.ones(1 << 14))
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        numpy.sqrt(scratch, out=scratch)


def cache(path, is_cold):
    with open(path, "rb", buffering=0) as file:
        os.fsync(file.fileno())
        if is_cold:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        while not is_cold and file.readinto(staging):
            pass


def model_batches(is_cold):
    """The mapping lasts, as a program's does, so that a healthy run need not fill it again."""
    if not MODEL.exists():
        MODEL.write_bytes(b"\1" * MODEL_MIB * MIB)
    if is_cold:
        kept.pop("model", None)
        gc.collect()
    cache(MODEL, is_cold)
    if "model" not in kept:
        kept["model"] = numpy.memmap(MODEL, numpy.uint8, "c")
    if not is_cold:
        kept["model"][:: mmap.PAGESIZE].sum()
    return kept["model"].reshape(BATCHES, -1)


def swappable(size, is_swapped):
    memory = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    array = numpy.frombuffer(memory, numpy.uint8)
    array[:] = 1
    cached = numpy.ones(size // mmap.PAGESIZE, bool)
    # Pages that had to be written stay cached. Once clean, paging them out again drops them.
    while is_swapped and cached.mean() > 0.02:
        array[:: mmap.PAGESIZE][cached].sum()
        memory.madvise(MADV_PAGEOUT)
        time.sleep(0.3)
        libc.mincore(array.ctypes.data, size, cached.ctypes.data)
    return array


def model_mapped(sick):
    torch = importlib.import_module("torch")
    layers = torch.from_numpy(model_batches(sick))
    yield
    for layer in layers:
        upload(layer.numpy())


def torch_load(sick):
    torch = importlib.import_module("torch")
    path = DISK / "model.pt"
    if not path.exists():
        torch.save([torch.ones(2 * MIB, dtype=torch.uint8) for _ in range(BATCHES)], path)
    cache(path, sick)
    yield
    for layer in torch.load(path):
        upload(layer.numpy())
        compute(0.3)


class Samples:
    def __init__(self, maps):
        self.maps = maps
        self.buffer = numpy.ones(MIB, numpy.uint8)

    def __len__(self):
        return SAMPLES

    def __getitem__(self, index):
        path = DISK / f"sample{index}.bin"
        if self.maps:
            self.buffer[:] = numpy.memmap(path, numpy.uint8, "r")
        else:
            with open(path, "rb", buffering=0) as file:
                file.readinto(self.buffer)
        compute(0.1)
        return self.buffer[:1024].copy()


def loader(sick, maps):
    data = importlib.import_module("torch.utils.data")
    for index in range(SAMPLES):
        path = DISK / f"sample{index}.bin"
        if not path.exists():
            path.write_bytes(b"\1" * MIB)
        cache(path, sick)
    if ("loader", maps) not in kept:
        kept["loader", maps] = data.DataLoader(
            Samples(maps), batch_size=2, num_workers=2, persistent_workers=True
        )
    yield
    for batch in kept["loader", maps]:
        upload(batch.numpy())


def loader_mapped(sick):
    return loader(sick, True)


def loader_read(sick):
    return loader(sick, False)


def gl_context():
    """The first device may be vgem, for which Mesa draws in software."""
    create = importlib.import_module("moderngl").create_standalone_context
    if "gl" not in kept:
        contexts = (create(backend="egl", device_index=index) for index in itertools.count())
        kept["gl"] = next(each for each in contexts if "virgl" in each.info["GL_RENDERER"])
    return kept["gl"]


def moderngl_mapped(sick):
    context, batches = gl_context(), model_batches(sick)
    if "vertices" not in kept:
        kept["vertices"] = context.buffer(staging)
    yield
    for batch in batches:
        kept["vertices"].write(batch)
        context.finish()


def moderngl_new_buffers(sick):
    context = gl_context()
    data = kept.setdefault("vertex data", numpy.ones(16 * MIB, numpy.uint8))
    if "reused" not in kept:
        kept["reused"] = context.buffer(data)
    buffers = []
    yield
    for _ in range(4):
        if sick:
            buffers.append(context.buffer(data))
        else:
            kept["reused"].write(data)
        context.finish()


def opencl_mapped(sick):
    cl = importlib.import_module("pyopencl")
    if "cl" not in kept:
        context = cl.create_some_context(interactive=False)
        kept["cl"] = cl.CommandQueue(context), cl.Buffer(context, 0, staging.nbytes)
    batches = model_batches(sick)
    yield
    for batch in batches:
        cl.enqueue_copy(*kept["cl"], batch)


def then_sleep(sick):
    batches = model_batches(sick)
    yield
    for batch in batches:
        staging[:] = batch
        time.sleep(0.02)
        upload(staging)


def prefetch(sick, take):
    batches, ready = model_batches(sick), queue.Queue()

    def fetch():
        for batch in batches:
            staging[:] = batch
            compute(0.05)
            ready.put(staging)

    thread = threading.Thread(target=fetch)
    yield
    thread.start()
    for _ in batches:
        upload(take(ready))
    thread.join()


def prefetch_spin(sick):
    def spin(ready):
        while ready.empty():
            compute(0.001)
        return ready.get()

    return prefetch(sick, spin)


def prefetch_poll(sick):
    def poll(ready):
        while ready.empty():
            time.sleep(0.002)
        return ready.get()

    return prefetch(sick, poll)


def prefetch_queue(sick):
    return prefetch(sick, queue.Queue.get)


def thread_pool(sick):
    pool = kept.setdefault("pool", concurrent.futures.ThreadPoolExecutor(2))
    batches = model_batches(sick)
    yield
    for batch in batches:
        list(pool.map(numpy.copyto, staging.reshape(2, -1), batch.reshape(2, -1)))
        upload(staging)


def overlap(sick):
    batches = model_batches(sick)
    yield
    for batch in batches:
        cuda.standInCompute(500_000)
        staging[:] = batch
        cuda.cuCtxSynchronize()


def array_swapped(sick):
    array = swappable(MODEL_MIB * MIB // 2, sick)
    yield
    upload(array)


def array_each_step(sick):
    reused = swappable(40 * MIB, False)
    yield
    for _ in range(3):
        array = swappable(40 * MIB, False) if sick else reused
        array[:] = 2
        upload(array[:MIB])


def frames_swapped(sick):
    """A loop at 10 Hz, in which one frame needs a texture that was swapped out."""
    texture = swappable(MODEL_MIB * MIB // 2, sick)
    yield
    for frame in range(20):
        upload(texture if frame == 12 else staging)
        time.sleep(0.1 - time.monotonic() % 0.1)


@contextlib.contextmanager
def recording(path):
    command = ["hfkread", "record", "-o", path, "-p", str(os.getpid())]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as recorder:
        if not any("recording" in line for line in recorder.stderr):
            sys.exit("hfkread did not start")
        try:
            yield
        finally:
            recorder.send_signal(signal.SIGINT)
            recorder.stderr.read()


def run(pair, state, name):
    steps = globals()[pair.replace("-", "_")](state == "sick")
    next(steps)
    with recording(f"{name}.hfk"):
        begin = time.monotonic_ns()
        next(steps, None)
        pathlib.Path(f"{name}.ns").write_text(f"{time.monotonic_ns() - begin}\n")


def main(runs, *pairs):
    for pair in pairs:
        os.mkdir(pair)
        # The first run loads the code, and starts the threads.
        list(globals()[pair.replace("-", "_")](False))
        for number in range(int(runs)):
            for state in "healthy", "sick":
                run(pair, state, f"{pair}/{state}-{number}")


if __name__ == "__main__":
    main(*sys.argv[1:])
