#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Gives hfkread input past each stated limit, and checks its answer, CPU time and memory."""

import json
import resource
import struct
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

TOP = Path(__file__).resolve().parents[2]
MIB = 1 << 20
MOST_SECONDS = 2
MOST_MB = 256
CHUNK_START = bytes([0x80, 2, 0, 1])
LINE = b"app-7 [%d] ..... 1.000001: dma_fence_init: driver=a timeline=b context=1 seqno=1\n"


class Run:
    """One run of hfkread, which must stay within the bounds."""

    def __init__(self, data: bytes, view: str = "report") -> None:
        with tempfile.TemporaryDirectory() as folder:
            path, usage = Path(folder, "input"), Path(folder, "usage")
            path.write_bytes(data)
            command = [TOP / "build/bin/hfkread", view, "--json", path]
            self.result = subprocess.run(
                ["time", "-qo", usage, "-f", "%U %S %M", *command],
                capture_output=True,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (5, 5)),
            )
            user, system, kib = map(float, usage.read_text().split())
        self.seconds, self.mb = user + system, kib * 1024 / 1e6
        assert self.seconds <= MOST_SECONDS and self.mb <= MOST_MB, f"it took {self}"

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.mb:.0f} MB"

    def refuses(self, words: str) -> "Run":
        message = self.result.stderr.decode()
        assert self.result.returncode == 1, f"status {self.result.returncode}: {message}"
        assert words in message and "; " in message and message.count("\n") == 1, message
        return self

    def capture(self) -> dict[str, Any]:
        assert self.result.returncode == 0, self.result.stderr
        return json.loads(self.result.stdout)["capture"]

    def admits(self, words: str) -> "Run":
        spots = self.capture()["blind_spots"]
        assert any(words in spot for spot in spots), spots
        return self


def output_of(*command: object, data: bytes = b"") -> bytes:
    words = [str(word) for word in command]
    return subprocess.run(words, input=data, stdout=subprocess.PIPE, check=True).stdout


def zstd(data: bytes) -> bytes:
    return output_of("zstd", "-1", f"--stream-size={len(data)}", data=data)


def generate(*arguments: object) -> bytes:
    return output_of(TOP / "build/tests/bin/generate", *arguments)


def sized(data: bytes, size: str = "<I") -> bytes:
    return struct.pack(size, len(data)) + data


def chunk(entries: bytes = b"") -> bytes:
    return b"HFKc" + sized(zstd(CHUNK_START + entries))


def hfk(chunks: bytes) -> bytes:
    """Version 1, whose chunks are simplest, between two good chunks."""
    good = chunk(bytes([0x81, 1, 1]))
    return b"\x89HFK\r\n\x1a\n" + struct.pack("<II", 1, 16) + good + chunks + good


def filler(size: int) -> bytes:
    """Entries of an unknown type."""
    return (bytes([0xF0, 126]) + bytes(126)) * (size // 128)


def test_hfk_chunk_size() -> Run:
    noise = generate("hfk", "faults", 1000) * 1000
    return Run(hfk(b"HFKc" + sized(noise[: 4 * MIB + 1].replace(b"HFKc", b"----")))).admits(
        "damaged"
    )


def test_hfk_decompressed_chunk() -> Run:
    within = Run(hfk(chunk(filler(4 * MIB - 128)))).capture()
    assert not any("damaged" in spot for spot in within["blind_spots"])
    return Run(hfk(chunk(filler(4 * MIB)))).admits("damaged")


def test_hfk_names_in_a_chunk() -> Run:
    limit = bytes([0x88, 3, 0, 0, 0])
    return Run(hfk(chunk(limit * 830_000))).admits("damaged")


def test_hfk_damaged_chunks() -> Run:
    """Each is found to be damaged only once all of it is unpacked."""
    body = chunk(filler(4 * MIB - 128))
    return Run(hfk((body[:-1] + bytes([body[-1] ^ 1])) * 5000)).refuses("more damaged chunks")


def merged(hosts: int, capture: bytes) -> bytes:
    """That many copies, all of which begin at time 1 and end there."""
    size = bytes(len(capture) >> shift & 0x7F | 0x80 for shift in (0, 7, 14)) + b"\0"
    entries = (b"\4%04d" % host + size + bytes([1, 1, 1, 0, 0, 0]) for host in range(hosts))
    directory = b"".join(sized(entry, "B") for entry in entries)
    numbers = struct.pack("<IIII", 3, 16, len(directory), zlib.crc32(directory))
    return b"\x89HFK\r\n\x1a\n" + numbers + directory + capture * hosts


def test_merged_hosts() -> Run:
    within = Run(merged(256, generate("hfk", "fences", 30))).capture()
    assert within["events"] >= 256 * 30 and not within["truncated"]
    return Run(merged(257, hfk(b""))).refuses("more than 256 hosts")


def test_merged_damaged_chunks() -> Run:
    """The hosts share one allowance."""
    body = chunk(filler(4 * MIB - 128))
    return Run(merged(256, hfk((body[:-1] + bytes([body[-1] ^ 1])) * 15))).refuses("more damaged")


def test_live_jobs() -> Run:
    lines = (LINE[:-2] % 0 + b"%d\n" % seqno for seqno in range(270_000))
    return Run(b"".join(lines)).admits("limit")


def test_text_line_length() -> Run:
    assert Run(LINE % 0 + b"#" * (64 << 10) + b"\n").capture()["events"] == 1
    return Run(LINE % 0 + b"#" * (64 * MIB)).refuses("is longer than 64 KiB")


def test_text_before_the_first_event() -> Run:
    return Run(b"\n" * (64 * MIB)).refuses("no event in its first 1 MiB")


def test_text_cpus() -> Run:
    assert Run(LINE % 8191).capture()["events"] == 1
    return Run(LINE % 8192).refuses("8,192")


def test_gzip_expansion() -> Run:
    member = zlib.compress(LINE % 0 * 100_000, wbits=31)
    return Run(member * 200).refuses("expands more than")


def test_zstd_expansion() -> Run:
    return Run(zstd(LINE % 0) + zstd(b"\n" * (8 * MIB)) * 1000).refuses("expands more than")


def test_zstd_window() -> Run:
    return Run(output_of("zstd", "--long=30", data=LINE % 0)).refuses("over 128 MiB")


def test_trace_dat_cpus() -> Run:
    before, after = generate("dat", "fences", 30).split(b"options  ")
    return Run(before[:-4] + struct.pack("<I", 8193) + b"options  " + after).refuses("8,192")


def compressed_trace_dat() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        plain, packed = Path(folder, "plain"), Path(folder, "packed")
        plain.write_bytes(generate("dat", "fences", 30))
        command = "trace-cmd convert --file-version 7 --compression zstd".split()
        subprocess.run([*command, "-i", plain, "-o", packed], capture_output=True, check=True)
        return packed.read_bytes()


def zeroes(mib: int) -> bytes:
    """A chunk of a trace.dat: its two sizes, and zstd frames."""
    frames = zstd(bytes(MIB)) * mib
    return struct.pack("<II", len(frames), mib * MIB) + frames


def with_events(chunks: list[bytes]) -> bytes:
    """Points the one CPU with events at other chunks, in a section at the file's end."""
    data = compressed_trace_dat()
    start = next(at for at in range(4096, len(data), 4096) if data[at] == 1)
    row = data.rindex(struct.pack("<Q", start))
    events = struct.pack("<I", len(chunks)) + b"".join(chunks)
    section = struct.pack("<HHI", 99, 0, 0) + sized(events, "<Q")
    place = struct.pack("<QQ", len(data) + 16, len(events) - 4)
    return data[:row] + place + data[row + 16 :] + section


def test_trace_dat_chunk_size() -> Run:
    return Run(with_events([zeroes(1000)])).refuses("chunk of over 64 MiB")


def test_trace_dat_expansion() -> Run:
    return Run(with_events([zeroes(4)] * 2000)).refuses("expands more than")


def test_trace_dat_section_size() -> Run:
    """trace_printk's strings, which only libtracecmd reads."""
    data = compressed_trace_dat()
    option = data.rindex(struct.pack("<HI", 20, 8)) + 6
    section = struct.pack("<HHI", 20, 1, 0) + sized(zeroes(1000), "<Q")
    data = data[:option] + struct.pack("<Q", len(data)) + data[option + 8 :] + section
    return Run(data).refuses("chunk of over 64 MiB")


def test_kineto_depth() -> Run:
    return Run(b'{"a":' * 1000000).refuses("nested more than 256 deep")


def test_kineto_value() -> Run:
    return Run(b'{"a": "' + b"x" * (40 * MIB)).refuses("value of over 16 MiB")


def test_kineto_damage() -> Run:
    return Run(b'[{"ph" x' * 1000000).refuses("damaged in over 10,000 places")


def test_kineto_threads() -> Run:
    event = b'{"ph": "X", "cat": "cpu_op", "ts": 1, "dur": 1, "pid": 1, "tid": %d},'
    return Run(b"[" + b"".join(event % tid for tid in range(70000))).refuses("65,536 threads")


def test_kineto_devices() -> Run:
    event = b'{"ph": "X", "cat": "kernel", "ts": 1, "dur": 1, "pid": %d},'
    return Run(b"[" + b"".join(event % pid for pid in range(300))).refuses("256 devices")


def test_kineto_names() -> Run:
    event = b'{"ph": "X", "cat": "cpu_op", "ts": 1, "dur": 1, "name": "%0200d"},'
    return Run(b"[" + b"".join(event % n for n in range(150000))).admits("32 MiB of names")


def test_rocprof_row() -> Run:
    return Run(b'"Correlation_Id"\n"' + b"x\n" * (8 * MIB)).refuses("over 1 MiB")


def passes(name: str, test: Callable[[], Run]) -> bool:
    name = "limits/" + name.removeprefix("test_").replace("_", "-")
    try:
        print(f"ok   {name}: {test()}", flush=True)
        return True
    except AssertionError as error:
        print(f"FAIL {name}\n     {error}", flush=True)
        return False


def main() -> int:
    output_of("env", "-u", "MAKEFLAGS", "make", "-C", TOP, "tools", "build/tests/bin/generate")
    tests = {name: test for name, test in globals().items() if name.startswith("test_")}
    return not all([passes(name, test) for name, test in tests.items()])


if __name__ == "__main__":
    sys.exit(main())
