#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: check.py MODULE FOLDER

Compares hfk with workloads that time themselves, on this machine's own devices, and writes
FOLDER/hfk-hardware.json. Exits with 0 if all agree, 1 if not, and 2 if nothing was compared.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
HFKREAD = BUILD / "bin/hfkread"
LOADED = Path("/sys/module/hfkmod")
STATUS_ABSENT = 77
SECONDS_PER_WORKLOAD = 120
TAINT_WARNING = 1 << 9

# The cause that each kind of memory must show, and the least share of the time that the
# transfer lost. A minor fault spends most of its time in the exception, which hfk does not time.
EXPECTED = {"untouched": ("first-touch", 0.1), "cold-file": ("file-read", 0.5)}

CONTENTS = (
    "the kernel's release and whether it warned; the memory settings, drivers and probes that"
    " 'hfkread doctor' lists; each GPU's PCI model number and GL renderer; and, for these workloads"
    " alone, times, fault counts, rings, blind spots and error messages, without any folder's name"
)

PLAN = """This checks hfk on this machine's own devices, in about a minute. It will:
  - {loading}
  - run 'hfkread doctor'{as_root}, which attaches its probes for a moment;
  - record small workloads{as_root}: a GL upload on each render node, a CUDA and a HIP copy
    and an RDMA registration, wherever their libraries and devices are there;
  - keep a file of 16 MiB in {folder} meanwhile.
It changes no setting and no swap, and sends nothing. hfkmod is young, and a bug in a kernel
module can crash the machine, so save your work first.

It writes one file for you to send, which holds only:
  {contents}.

Go on? [y/N] """


def run(*command, as_root=False):
    prefix = ["sudo"] if as_root and os.geteuid() else []
    return subprocess.run(
        prefix + [str(word) for word in command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )


def without_folders(text):
    """A path may hold a user's or a project's name."""
    for folder in (BUILD.parent, Path.home()):
        if folder != Path("/"):
            text = text.replace(f"{folder}/", "/")
    return re.sub(r"(?<![\w.])/[^\s'\"]*/", "", text)


def last_lines(text):
    return [without_folders(line) for line in text.splitlines()[-3:]]


def read_line(path):
    try:
        return Path(path).read_text(encoding="utf-8").strip()
    except OSError:
        return None


def has_warned():
    return bool(int(read_line("/proc/sys/kernel/tainted") or 0) & TAINT_WARNING)


def ask_doctor():
    doctor = run(HFKREAD, "doctor", as_root=True)
    lines = (doctor.stdout + doctor.stderr).splitlines()
    return [
        without_folders(line) for line in lines if not re.match(r"\s+(host|boot_id|cgroup)\s", line)
    ]


def render_nodes():
    for node in sorted(Path("/sys/class/drm").glob("renderD*")):
        device = node / "device"
        driver = device / "driver"
        yield {
            "node": node.name,
            "driver": (driver if driver.exists() else device).resolve().name,
            "model": [read_line(device / "vendor"), read_line(device / "device")],
        }


def workloads(gpus):
    """Yields a name, hfkread's options and the workload's arguments."""
    for gpu in gpus:
        name, arguments = f"gl {gpu['node']} {gpu['driver']}", ["gl", f"/dev/dri/{gpu['node']}"]
        # NVIDIA's own GL makes no fences.
        if gpu["driver"] != "nvidia":
            yield f"{name} fences", ["--no-calls"], arguments
        yield f"{name} calls", [], arguments
    for runtime in ("cuda", "hip", "verbs"):
        yield runtime, [], [runtime]


def charges_for(truth, report):
    """The causes in that buffer, of the jobs that had not ended when its transfer began."""
    return [
        cause
        for stall in report["stalls"]
        if stall["end_ns"] >= truth["begin_ns"]
        for cause in stall["causes"]
        if cause["link"] != "dependency"
        and 0 <= int(cause["address"] or "0", 16) - truth["address"] < truth["length"]
    ]


def judge(truth, warm, causes):
    faults = sum(cause["faults"] for cause in causes)
    if sum(cause["ns"] for cause in causes) > 1.02 * truth["wall_ns"]:
        return "DIFFERS: hfk charged more than the transfer took"
    if truth is warm:
        return "agrees" if faults <= truth["faults"] else "DIFFERS: hfk charged faults for it"
    name, least_share = EXPECTED[truth["memory"]]
    if name == "file-read" and not truth["major"]:
        return "skipped: the file stayed in memory"
    if faults < (truth["faults"] - warm["faults"]) / 2 or not causes:
        return "DIFFERS: hfk charged too few faults"
    if not any(cause["cause"] == name for cause in causes):
        return f"DIFFERS: hfk found no {name}"
    if sum(cause["ns"] for cause in causes) < least_share * (truth["wall_ns"] - warm["wall_ns"]):
        return "DIFFERS: hfk charged too little time"
    return "agrees"


def compare(truth, warm, report):
    causes = charges_for(truth, report)
    return {
        "memory": truth["memory"],
        "verdict": judge(truth, warm, causes),
        "own": {key: truth[key] for key in ("wall_ns", "faults", "major", "length")},
        "hfk": [
            {key: cause[key] for key in ("cause", "via", "link", "ns", "faults")}
            for cause in causes
        ],
    }


def summarise(truths, report):
    # Other rings are other programs', and may bear their names.
    used = {(stall["driver"], stall["ring"]) for stall in report["stalls"]}
    capture = report["capture"]
    return {
        "transfers": [compare(truth, truths[0], report) for truth in truths],
        "rings": [ring for ring in report["rings"] if (ring["driver"], ring["ring"]) in used],
        "blind_spots": [without_folders(spot) for spot in capture["blind_spots"]],
        **{key: capture[key] for key in ("events", "lost", "watched_jobs")},
    }


def record(options, arguments, scratch):
    capture = scratch / "capture.hfk"
    # sudo would drop the library path.
    variables = [f"WORKLOAD_FILE={scratch / 'cold.bin'}"]
    variables += [f"{key}={os.environ[key]}" for key in ["LD_LIBRARY_PATH"] if key in os.environ]
    recording = run(
        *(HFKREAD, "record", "-o", capture, "-d", SECONDS_PER_WORKLOAD, *options, "--"),
        *("env", *variables, BUILD / "tests/bin/transfer", *arguments),
        as_root=True,
    )
    said = [line for line in recording.stderr.splitlines() if not line.startswith("hfkread: ")]
    said = last_lines("\n".join(said))
    if recording.returncode == STATUS_ABSENT:
        return {"skipped": said[-1:]}
    truths = [json.loads(line) for line in recording.stdout.splitlines() if line.startswith("{")]
    if recording.returncode or not truths:
        return {"failed": last_lines(recording.stderr) + [f"status {recording.returncode}"]}
    report = run(HFKREAD, "report", "--json", "--min-stall", "1ns", capture)
    if report.returncode:
        return {"failed": last_lines(report.stderr)}
    return {"said": said, **summarise(truths, json.loads(report.stdout))}


def show(name, result):
    if "transfers" not in result:
        state = "skipped" if "skipped" in result else "failed"
        print(f"{name}: {state}: {'; '.join(result[state])}")
        return
    print(f"{name}:")
    for transfer in result["transfers"]:
        charged = sum(cause["ns"] for cause in transfer["hfk"])
        print(
            f"  {transfer['memory']:10} took {transfer['own']['wall_ns'] / 1e6:8.1f} ms,"
            f" hfk charged {charged / 1e6:8.1f} ms  {transfer['verdict']}"
        )


def check(results, folder):
    results["doctor"] = ask_doctor()
    results["gpus"] = list(render_nodes())
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for name, options, arguments in workloads(results["gpus"]):
            results["workloads"][name] = record(options, arguments, Path(scratch))
            show(name, results["workloads"][name])


def load_and_check(results, module, folder):
    loading = run(shutil.which("insmod") or "/sbin/insmod", module, as_root=True)
    if loading.returncode:
        results["errors"] += last_lines(loading.stderr)
        print(f"{loading.stderr}Under Secure Boot, the module has to be signed first.")
        return
    try:
        check(results, folder)
    finally:
        unloading = run(shutil.which("rmmod") or "/sbin/rmmod", "hfkmod", as_root=True)
        if unloading.returncode:
            results["errors"] += last_lines(unloading.stderr)
            print(f"{unloading.stderr}hfkmod is still loaded; remove it with: sudo rmmod hfkmod")


def agreed(module, folder):
    loading = f"load {module}, and unload it at the end;\n    the kernel stays marked as tainted"
    loading += " until it restarts;"
    plan = PLAN.format(
        loading="use the hfkmod that is loaded, and leave it so;" if LOADED.exists() else loading,
        as_root=" through sudo" if os.geteuid() else "",
        folder=folder,
        contents=textwrap.fill(CONTENTS, 96, subsequent_indent="  "),
    )
    try:
        return input(plan).strip().lower() in ("y", "yes")
    except EOFError:
        return False


def conclude(results):
    outcomes = results["workloads"].values()
    verdicts = [item["verdict"] for outcome in outcomes for item in outcome.get("transfers", [])]
    faults = sum(verdict.startswith("DIFFERS") for verdict in verdicts) + len(results["errors"])
    faults += sum("failed" in outcome for outcome in outcomes)
    print(f"\n{verdicts.count('agrees')} transfers agree; {faults} differences or failures.")
    return 1 if faults else 0 if "agrees" in verdicts else 2


def main():
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    module, folder = Path(sys.argv[1]), Path(sys.argv[2]).absolute()
    if os.geteuid() and not shutil.which("sudo"):
        sys.exit("This needs root, and sudo is not installed; run it as root.")
    if not agreed(module, folder):
        print("\nNothing was loaded or run.")
        return 2
    print()
    folder.mkdir(parents=True, exist_ok=True)
    results = {"holds": CONTENTS, "kernel": os.uname().release, "errors": [], "workloads": {}}
    warned_before = has_warned()
    if LOADED.exists():
        check(results, folder)
    else:
        load_and_check(results, module, folder)
    if has_warned() and not warned_before:
        results["errors"].append("the kernel warned; see dmesg")
    status = conclude(results)
    path = folder / "hfk-hardware.json"
    path.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
    print(f"Read {path}, and then please send it in, whatever the result.")
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
