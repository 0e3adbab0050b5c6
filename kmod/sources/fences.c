// SPDX-License-Identifier: GPL-2.0
/* Every dma_fence on the machine, and the waits for them. */
#include <linux/dma-fence.h>
#include <linux/dma-fence-array.h>
#include <linux/dma-fence-chain.h>
#include <linux/random.h>
#include <linux/siphash.h>
#include <linux/sizes.h>
#include <asm/word-at-a-time.h>
#include <trace/events/dma_fence.h>
#include <uapi/drm/drm.h>

#include "compat/compat.h"
#include "compat/fences.h"
#include "compat/syscall.h"
#include "core/emit.h"
#include "core/source.h"
#include "core/watch.h"
#include "sources/admit.h"
#include "sources/fences.h"
#include "sources/stacks.h"

/* Of a merged fence's members, a wait is recorded for at most this many. */
#define MAX_MEMBERS 16

/*
 * The hash of an address is the SipHash of its page, plus a random word that its offset chooses.
 * Fences come from slabs, so a writer can cache the hash of a page for many fences.
 */
#define OFFSET_MASK 0xff8UL
#define OFFSET_SHIFT 3

static struct {
	siphash_key_t key;
	u64 by_offset[(OFFSET_MASK >> OFFSET_SHIFT) + 1];
} secrets __read_mostly;

static __always_inline u64 secret_for_offset(unsigned long address)
{
	return secrets.by_offset[(address & OFFSET_MASK) >> OFFSET_SHIFT];
}

u64 hfk_hash_address(unsigned long address)
{
	return siphash_1u64(address & ~OFFSET_MASK, &secrets.key) + secret_for_offset(address);
}

/* hfk_hash_address() with a cache, which stays valid since the secrets outlast the session. */
static __always_inline u64 hash_fence(const struct dma_fence *fence, struct hfk_writer *writer)
{
	unsigned long address = (unsigned long)fence, page = address & ~OFFSET_MASK;
	struct hfk_known_page *known = &writer->pages[address / SZ_4K % HFK_KNOWN_PAGES];

	if (unlikely(known->address != page)) {
		known->hash = siphash_1u64(page, &secrets.key);
		known->address = page;
	}
	return known->hash + secret_for_offset(address);
}

/* @start supplies the further fields of an init or emit record, and is NULL for other types. */
static __always_inline void write_fence(unsigned int sessions, u8 type,
					const struct dma_fence *fence,
					const struct hfk_record_fence_start *start)
{
	size_t size = start ? sizeof(*start) : sizeof(start->fence);
	unsigned int left;
	u64 now;

	hfk_close_paging();
	now = hfk_now();
	hfk_for_each_session(left, sessions) {
		struct hfk_writer *writer = hfk_first_writer(left);
		struct hfk_record_fence_start *record;

		record = hfk_begin_record(writer, left, type, size, now, in_task());
		if (likely(record)) {
			record->fence.id = hash_fence(fence, writer);
			record->fence.context = fence->context;
			record->fence.seqno = fence->seqno;
		}
		if (likely(record) && start) {
			record->timeline = start->timeline;
			record->ioctl = start->ioctl;
			record->flags = start->flags;
		}
		hfk_ring_commit(&writer->ring);
	}
}

static __always_inline void emit_fence(enum hfk_source_id source, u8 type,
				       const struct dma_fence *fence)
{
	unsigned long irq_flags;
	unsigned int sessions;

	/* Context 0 is the stub, which is born signalled. */
	if (!fence->context)
		return;
	local_irq_save(irq_flags);
	sessions = hfk_listeners(source);
	if (likely(sessions))
		write_fence(sessions, type, fence, NULL);
	local_irq_restore(irq_flags);
}

/* Hashes by words, as bytes would cost more than the record. Bytes past the NUL are masked. */
static __always_inline u64 add_string(u64 key, const char *string)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	unsigned long word = load_unaligned_zeropad(string), zeros;

	while (!has_zero(word, &zeros, &constants)) {
		key = hfk_key_add(key, word);
		string += sizeof(word);
		word = load_unaligned_zeropad(string);
	}
	zeros = create_zero_mask(prep_zero_mask(word, zeros, &constants));
	return hfk_key_add(key, word & zero_bytemask(zeros));
}

static noinline void emit_timeline(unsigned int sessions, u64 id, const char *driver,
				   const char *name)
{
	struct hfk_record_timeline record = {
		.header = HFK_HEADER(HFK_RECORD_TIMELINE, record),
		.id = id,
	};

	strscpy_pad(record.driver, driver, sizeof(record.driver));
	strscpy_pad(record.name, name, sizeof(record.name));
	hfk_emit_name(sessions, id, &record.header);
}

/* Call only at the fence's init, as the kernel's own event does: later the names may be freed. */
static u64 name_timeline(unsigned int sessions, struct dma_fence *fence)
{
	const char *driver = fence->ops->get_driver_name(fence) ?: "";
	const char *name = hfk_timeline_name(fence, driver);
	u64 id = add_string(add_string(1, driver), name);

	sessions = hfk_lacking_name(sessions, id);
	if (sessions)
		emit_timeline(sessions, id, driver, name);
	return id;
}

static __always_inline void emit_start(u8 type, struct dma_fence *fence)
{
	struct hfk_record_fence_start record = {
		.ioctl = hfk_current_ioctl(),
		.flags = hfk_outside_syscall() ? HFK_FENCE_UNASKED : 0,
	};
	unsigned long irq_flags;
	unsigned int sessions;

	if (!fence->context)
		return;
	local_irq_save(irq_flags);
	sessions = hfk_listeners(HFK_SOURCE_FENCES);
	if (sessions && type == HFK_RECORD_FENCE_INIT) {
		/* A process that was handed its device over a socket never opens one. */
		if (record.ioctl && hfk_listeners(HFK_SOURCE_DEVICES) & ~hfk_watchers(current))
			hfk_admit(current, hfk_listeners(HFK_SOURCE_DEVICES));
		if (hfk_listeners(HFK_SOURCE_STACKS))
			hfk_stacks_note_submit();
		record.timeline = name_timeline(sessions, fence);
		if (fence->ops->signaled && fence->ops->enable_signaling)
			record.flags |= HFK_FENCE_LAZY;
	}
	if (likely(sessions))
		write_fence(sessions, type, fence, &record);
	local_irq_restore(irq_flags);
}

static noinline void emit_rare(enum hfk_source_id source, u8 type, const struct dma_fence *fence)
{
	emit_fence(source, type, fence);
}

static void on_init(void *data, struct dma_fence *fence)
{
	const struct dma_fence_chain *chain = to_dma_fence_chain(fence);

	emit_start(HFK_RECORD_FENCE_INIT, fence);
	/* A job may depend on a point of a timeline, which stands for this fence. */
	if (chain && chain->fence)
		emit_rare(HFK_SOURCE_FENCES, HFK_RECORD_FENCE_MEMBER, chain->fence);
}

static void on_emit(void *data, struct dma_fence *fence)
{
	emit_start(HFK_RECORD_FENCE_EMIT, fence);
}

static void on_enable_signal(void *data, struct dma_fence *fence)
{
	emit_fence(HFK_SOURCE_FENCES, HFK_RECORD_FENCE_ENABLE, fence);
}

static void on_signaled(void *data, struct dma_fence *fence)
{
	emit_fence(HFK_SOURCE_FENCES, HFK_RECORD_FENCE_SIGNAL, fence);
}

static void on_destroy(void *data, struct dma_fence *fence)
{
	emit_fence(HFK_SOURCE_FENCES, HFK_RECORD_FENCE_DESTROY, fence);
}

static void on_wait_start(void *data, struct dma_fence *fence)
{
	emit_fence(HFK_SOURCE_FENCES, HFK_RECORD_WAIT_BEGIN, fence);
}

static void on_wait_end(void *data, struct dma_fence *fence)
{
	emit_fence(HFK_SOURCE_FENCES, HFK_RECORD_WAIT_END, fence);
}

static int choose_secrets(void)
{
	get_random_bytes(&secrets, sizeof(secrets));
	return 0;
}

static struct hfk_probe fence_probes[] = {
	HFK_TRACEPOINT(dma_fence_init, on_init),
	HFK_TRACEPOINT(dma_fence_emit, on_emit),
	HFK_TRACEPOINT(dma_fence_enable_signal, on_enable_signal),
	HFK_TRACEPOINT(dma_fence_signaled, on_signaled),
	HFK_TRACEPOINT(dma_fence_destroy, on_destroy),
	HFK_TRACEPOINT(dma_fence_wait_start, on_wait_start),
	HFK_TRACEPOINT(dma_fence_wait_end, on_wait_end),
};

struct hfk_source hfk_source_fences = {
	HFK_PROBES(fence_probes),
	.set.prepare = choose_secrets,
};

/*
 * A syncobj wait fires no tracepoint, but it adds a callback to each pending
 * fence and removes it on the way out. Unlike the ioctls, those two functions
 * name the fence, and are in the kernel image whether or not drm is loaded.
 */
static void emit_syncobj_wait(u8 type, struct pt_regs *regs)
{
	struct dma_fence *fence = (struct dma_fence *)regs_get_kernel_argument(regs, 0);
	u32 ioctl = hfk_current_ioctl();
	struct dma_fence_array *array;
	unsigned int i;

	if (_IOC_TYPE(ioctl) != DRM_IOCTL_BASE || !fence ||
	    (_IOC_NR(ioctl) != _IOC_NR(DRM_IOCTL_SYNCOBJ_WAIT) &&
	     _IOC_NR(ioctl) != _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT)))
		return;

	/* Under its own lock, a container passes the wait on to its members. */
	if (hfk_interrupts_were_off(regs))
		return;
	/* A chain or an array holds a reference to each of its members. */
	fence = dma_fence_chain_contained(fence);
	array = to_dma_fence_array(fence);
	if (!array) {
		emit_rare(HFK_SOURCE_SYNCOBJ, type, fence);
		return;
	}
	for (i = 0; i < min_t(unsigned int, array->num_fences, MAX_MEMBERS); i++)
		emit_rare(HFK_SOURCE_SYNCOBJ, type, array->fences[i]);
}

static int on_add_callback(struct kprobe *probe, struct pt_regs *regs)
{
	emit_syncobj_wait(HFK_RECORD_SYNCOBJ_BEGIN, regs);
	return 0;
}

static int on_remove_callback(struct kprobe *probe, struct pt_regs *regs)
{
	emit_syncobj_wait(HFK_RECORD_SYNCOBJ_END, regs);
	return 0;
}

static struct hfk_probe syncobj_probes[] = {
	{ .kind = HFK_PROBE_ENTRY, .name = "dma_fence_add_callback", .on_entry = on_add_callback },
	{ .kind = HFK_PROBE_ENTRY,
	  .name = "dma_fence_remove_callback",
	  .on_entry = on_remove_callback },
};

struct hfk_source hfk_source_syncobj = {
	HFK_PROBES(syncobj_probes),
	.needs = BIT(HFK_SOURCE_FENCES),
};
