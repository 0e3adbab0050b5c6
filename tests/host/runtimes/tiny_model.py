# SPDX-License-Identifier: GPL-2.0
"""Writes a GGUF file of a small llama model to stdout. It has zero weights and no words."""

import math
import struct
import sys

WIDTH, INNER, WORDS, LAYERS, HEADS = 256, 512, 32000, 8, 4
UINT32, FLOAT32, TEXT = 4, 6, 8


def text(string):
    return struct.pack("<Q", len(string)) + string.encode()


def setting(key, value):
    if isinstance(value, str):
        return text(key) + struct.pack("<I", TEXT) + text(value)
    kind, code = (FLOAT32, "f") if isinstance(value, float) else (UINT32, "I")
    return text(key) + struct.pack(f"<I{code}", kind, value)


settings = {
    "general.architecture": "llama",
    "tokenizer.ggml.model": "none",
    "llama.context_length": 2048,
    "llama.embedding_length": WIDTH,
    "llama.feed_forward_length": INNER,
    "llama.block_count": LAYERS,
    "llama.vocab_size": WORDS,
    "llama.attention.head_count": HEADS,
    "llama.attention.layer_norm_rms_epsilon": 1e-5,
}
shapes = {"token_embd": (WIDTH, WORDS), "output_norm": (WIDTH,), "output": (WIDTH, WORDS)}
for layer in range(LAYERS):
    shapes |= {f"blk.{layer}.{name}_norm": (WIDTH,) for name in ("attn", "ffn")}
    shapes |= {f"blk.{layer}.attn_{name}": (WIDTH, WIDTH) for name in ("q", "k", "v", "output")}
    shapes |= {f"blk.{layer}.ffn_{name}": (WIDTH, INNER) for name in ("gate", "up")}
    shapes[f"blk.{layer}.ffn_down"] = (INNER, WIDTH)

head = b"GGUF" + struct.pack("<IQQ", 3, len(shapes), len(settings))
head += b"".join(setting(*item) for item in settings.items())
offset = 0
for name, shape in shapes.items():
    is_half = len(shape) > 1
    head += text(f"{name}.weight")
    head += struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, is_half, offset)
    offset += math.prod(shape) * (2 if is_half else 4)
sys.stdout.buffer.write(head + bytes(-len(head) % 32 + offset))
