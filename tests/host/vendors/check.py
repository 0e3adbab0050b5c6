# SPDX-License-Identifier: GPL-2.0
"""Usage: check.py DESCRIBE LIBRARY COMPILER-OPTIONS...

Compares what hfk would trace in a vendor's library with its exports and its headers. Each
COMPILER-OPTIONS is one way to read the headers, in one word.
"""

import json
import re
import subprocess
import sys

WANTED = r"(cu|hip)(Drv)?(Memcpy|.*Synchronize|(Mem)?Host(Register|Unregister|[AM]a?lloc))"
WANTED += r"|ibv_(re)?reg_.*mr|(cu|hip)Mem.*Prefetch"
ON_THE_DEVICE = r"Peer|[AD]to[AD]|ArrayToArray"
HOST_NAMES = r"(src|dst)(Host)?|p|((src|dst|host)_?)?ptr|hostPtr|dev_?[Pp]tr|addr|pixels|data|img"
SIZE_NAMES = r"(?i)(byte|image)?(size|count)(Bytes)?|length|width|height"
PIXEL_NAMES = ["format", "type", "width", "height", "depth"]
FIELDS = {"addresses": ["dstHost", "srcHost"], "values": ["WidthInBytes", "Height", "Depth"]}
VERBS_FIELDS = {"addresses": ["addr"], "values": ["length"]}
DIRECTION_VALUE = 4


def output(*command, text=""):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def prototypes(options):
    """Each function's parameters, as pairs of type and name, and the options that declare it."""
    text = output("gcc", "-E", "-P", *options, "-")
    for name, parameters in re.findall(r"\b(\w+)\s*\(([^(){};]*)\)\s*;", text):
        split = [re.fullmatch(r"\s*(.*?)\s*(\w*)\s*", one, re.S) for one in parameters.split(",")]
        # A call in an inline function has no types.
        if all(match[1] for match in split):
            yield name, ([(match[1], match[2]) for match in split], options)


def exports(library):
    """Each function's offsets in the file, according to binutils."""
    loads = re.findall(r"LOAD +(\S+) (\S+) \S+ (\S+)", output("readelf", "-lW", library))
    offsets = {}
    for address, name in re.findall(r"(\w+) T (\w+)", output("nm", "-D", library)):
        for offset, start, size in ([int(number, 16) for number in load] for load in loads):
            if 0 <= int(address, 16) - start < size:
                offsets.setdefault(name, set()).add(int(address, 16) - start + offset)
    return offsets


def is_field(pointer, field, offset, options):
    structure = pointer.rstrip("* ")
    condition = f"__builtin_offsetof({structure}, {field}) == {offset}"
    condition += f" && sizeof((({structure} *)0)->{field}) == 8"
    source = f'_Static_assert({condition}, "");'
    command = ["gcc", "-fsyntax-only", "-xc", *options, "-"]
    return not subprocess.run(command, input=source, text=True).returncode


def fits(function, key, index, kind, name):
    if key == "addresses":
        has_two_ends = all(argument for argument, _ in function[key])
        may_be_managed = has_two_ends or "Prefetch" in function["symbol"]
        is_pointer = re.search(r"[vV]oid *\*$", kind) or (may_be_managed and kind == "CUdeviceptr")
        return is_pointer and re.fullmatch(HOST_NAMES, name)
    if function["rule"] == "pixels":
        return name == PIXEL_NAMES[index]
    if index == DIRECTION_VALUE:
        return kind == "hipMemcpyKind"
    wide = re.fullmatch(r"size_t|GLsizeiptr(ARB)?", kind)
    return re.fullmatch(SIZE_NAMES, name) and bool(wide) == (function["rule"] == "product")


def faults_of(function, parameters, options):
    fields = VERBS_FIELDS if function["symbol"].startswith("ibv_") else FIELDS
    for key in fields:
        for index, (argument, offset) in enumerate(function[key]):
            if not argument:
                continue
            kind, name = parameters[argument - 1] if argument <= len(parameters) else ("", "")
            if offset >= 0 and not is_field(kind, fields[key][index], offset, options):
                yield f"{fields[key][index]} is not at {offset}"
            if offset < 0 and not fits(function, key, index, kind, name):
                yield f"argument {argument} is {kind} {name}, which does not suit its {key}"


def main(describe, library, *readings):
    functions = [json.loads(line) for line in output(describe, library).splitlines()]
    declared = dict(item for reading in readings for item in prototypes(reading.split()))
    exported = exports(library)
    traced = {function["symbol"] for function in functions}
    faults = [
        f"{name} is not traced"
        for name in exported.keys() - traced
        if re.match(WANTED, name) and not re.search(ON_THE_DEVICE, name)
    ]
    checked = set()
    for function in functions:
        symbol = function["symbol"]
        if symbol in exported and function["offset"] not in exported[symbol]:
            faults.append(f"{symbol} is not at {function['offset']}")
        if not any(argument for key in FIELDS for argument, _ in function[key]):
            continue
        if symbol not in declared:
            faults.append(f"{symbol} is in no header")
            continue
        faults += [f"{symbol}: {fault}" for fault in faults_of(function, *declared[symbol])]
        checked.add(symbol)
    print("\n".join(faults) or f"{len(traced)} symbols, {len(checked)} with their arguments")
    return bool(faults) or not checked


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
