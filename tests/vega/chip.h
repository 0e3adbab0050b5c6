/* SPDX-License-Identifier: GPL-2.0 */
/* The size of the modelled chip, and how to name its registers by the kernel's headers. */
#ifndef VEGA_CHIP_H
#define VEGA_CHIP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define __maybe_unused __attribute__((unused))
#include <vega10_ip_offset.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PAGE_BYTES 4096UL
#define VRAM_BYTES (128UL << 20)
/* Where the GPU itself sees that memory. */
#define VRAM_ADDRESS 0xf400000000UL
#define REGISTER_BYTES (512UL << 10)
#define DOORBELL_BYTES (2UL << 20)

#define SEGMENT(block, index) block##_BASE__INST0_SEG##index
#define EXPANDED_SEGMENT(block, index) SEGMENT(block, index)
/* A register's number, which counts words. */
#define REG(block, name) (EXPANDED_SEGMENT(block, mm##name##_BASE_IDX) + mm##name)
#define FIELD(word, name, field) (((word)&name##__##field##_MASK) >> name##__##field##__SHIFT)

static inline uint64_t join_words(uint32_t low, uint32_t high)
{
	return (uint64_t)high << 32 | low;
}

static inline uint64_t least(uint64_t one, uint64_t other)
{
	return one < other ? one : other;
}

#endif
