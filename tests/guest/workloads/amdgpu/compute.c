// SPDX-License-Identifier: GPL-2.0
/* The cases on a queue of KFD, which makes no fences. */
#include <string.h>
#include <sys/mman.h>

#include "kfd.h"
#include "render.h"

#define GTT KFD_IOC_ALLOC_MEM_FLAGS_GTT

static struct buffer source, target;
/* Half a second of copies, so that the queue has work whenever it is stopped. */
static unsigned int stream_rounds = 64;

static void open_stream(bool retries)
{
	kfd_open(retries);
	source = kfd_allocate(GTT, MIB);
	target = kfd_allocate(GTT, MIB);
	write_pattern(&source);
	kfd_submit(&target, &source, MIB, 1);
	kfd_wait();
}

static void time_stream(const char *role, void (*meanwhile)(const struct buffer *buffer),
			const struct buffer *buffer)
{
	struct truth truth;

	memset(target.bytes, 0, MIB);
	kfd_begin_role(&truth);
	kfd_submit(&target, &source, MIB, stream_rounds);
	sleep_ms(50);
	meanwhile(buffer);
	kfd_wait();
	kfd_end_role(&truth, role, buffer);
	check_pattern(target.bytes, MIB);
}

/* In a control, the buffer that goes is one of which the GPU knows nothing. */
static void discard_under_stream(void (*make_known)(const struct buffer *buffer))
{
	struct buffer unknown = make_buffer("untouched", 64 * MIB);
	struct buffer known = make_buffer("warm", unknown.size);
	unsigned int i;

	open_stream(false);
	make_known(&known);
	for (i = 0; i < CONTROLS; i++) {
		touch(&unknown);
		time_stream("control", discard, &unknown);
	}
	time_stream("sick", discard, &known);
}

static void userptr_discarded(void)
{
	discard_under_stream(kfd_register);
}

static void share_in_place(const struct buffer *buffer)
{
	kfd_share(buffer, false);
}

static void svm_discarded(void)
{
	discard_under_stream(share_in_place);
}

static struct buffer swapped;

/* Paging the buffer itself out would not do: the restore takes it back before it has left. */
static void replace_with_swapped(const struct buffer *buffer)
{
	REQUIRE(mremap(swapped.bytes, buffer->size, buffer->size, MREMAP_MAYMOVE | MREMAP_FIXED,
		       buffer->bytes) == buffer->bytes);
}

static void userptr_swapped(void)
{
	struct buffer unknown = make_buffer("warm", 4 * MIB), known = make_buffer("warm", 4 * MIB);
	unsigned int i;

	open_stream(false);
	kfd_register(&known);
	for (i = 0; i <= CONTROLS; i++) {
		swapped = make_buffer("swap", known.size);
		time_stream(role_in(i), replace_with_swapped, i < CONTROLS ? &unknown : &known);
	}
}

static struct partner rival;

/* Only the last of its buffers does not fit beside the compute process's. */
static void take_vram(const struct partner *parent)
{
	struct truth truth;
	size_t size;
	unsigned int i;

	render_open();
	meet(parent);
	for (i = 0; i <= CONTROLS; i++) {
		size = i < CONTROLS ? MIB : 64 * MIB;
		meet(parent);
		begin_truth(&truth);
		render_allocate(AMDGPU_GEM_DOMAIN_VRAM, size);
		end_role(&truth, "rival", &(struct buffer){ .size = size });
	}
	meet(parent);
}

static void let_rival_allocate(const struct buffer *buffer)
{
	(void)buffer;
	meet(&rival);
}

static struct buffer open_stream_from_vram(void)
{
	struct buffer vram;

	rival = start_partner(take_vram);
	meet(&rival);
	open_stream(false);
	vram = kfd_allocate(KFD_IOC_ALLOC_MEM_FLAGS_VRAM, 64 * MIB);
	source.bytes = vram.bytes;
	write_pattern(&source);
	return vram;
}

static void evicted_for_room(void)
{
	struct buffer vram = open_stream_from_vram();
	unsigned int i;

	for (i = 0; i <= CONTROLS; i++)
		time_stream(role_in(i), let_rival_allocate, &vram);
	meet(&rival);
	join_partner(&rival);
}

/* Some of the discards come while the queue is stopped already. */
static void discard_around_rival(const struct buffer *buffer)
{
	unsigned int i;

	for (i = 0; i < 6; i++) {
		if (i == 3)
			meet(&rival);
		sleep_ms(150);
		discard(buffer);
	}
}

static void evicted_for_both(void)
{
	struct buffer unknown, known;
	unsigned int i;

	open_stream_from_vram();
	stream_rounds *= 3;
	unknown = make_buffer("warm", 8 * MIB);
	known = make_buffer("warm", unknown.size);
	kfd_register(&known);
	for (i = 0; i <= CONTROLS; i++)
		time_stream(role_in(i), discard_around_rival, i < CONTROLS ? &unknown : &known);
	meet(&rival);
	join_partner(&rival);
}

static void time_read(const char *role, const struct buffer *buffer)
{
	struct truth truth;

	memset(target.bytes, 0, buffer->size);
	kfd_begin_role(&truth);
	kfd_submit(&target, buffer, buffer->size, 1);
	kfd_wait();
	kfd_end_role(&truth, role, buffer);
	check_pattern(target.bytes, buffer->size);
}

/* The GPU has read it once, and so faulted on all of it. */
static struct buffer read_shared(size_t size, bool moves)
{
	struct buffer buffer = map_anonymous(size);

	kfd_open(true);
	target = kfd_allocate(GTT, size);
	write_pattern(&buffer);
	kfd_share(&buffer, moves);
	kfd_submit(&target, &buffer, size, 1);
	kfd_wait();
	return buffer;
}

static void read_again(struct buffer buffer, void (*sicken)(const struct buffer *buffer))
{
	unsigned int i;

	for (i = 0; i < CONTROLS; i++)
		time_read("control", &buffer);
	sicken(&buffer);
	time_read("sick", &buffer);
}

static void retry_swapped(void)
{
	read_again(read_shared(4 * MIB, false), swap_out);
}

static void retry_migrates(void)
{
	read_again(read_shared(32 * MIB, true), touch);
}

/* The CPU reads what the GPU has just had, and then submits a job that has a fence. */
static void migrated_back(void)
{
	struct buffer buffer = read_shared(32 * MIB, true);
	struct truth truth;
	unsigned int i;

	render_open();
	render_wait(render_submit_empty(AMDGPU_HW_IP_GFX));
	for (i = 0; i <= CONTROLS; i++) {
		kfd_begin_role(&truth);
		touch(&buffer);
		render_wait(render_submit_empty(AMDGPU_HW_IP_GFX));
		kfd_end_role(&truth, role_in(CONTROLS - i), &buffer);
	}
	check_pattern(buffer.bytes, buffer.size);
}

const struct test_case compute_cases[] = {
	{ "kfd-userptr-discarded", userptr_discarded },
	{ "kfd-userptr-swapped", userptr_swapped },
	{ "kfd-vram-full", evicted_for_room },
	{ "kfd-overlapping", evicted_for_both },
	{ "svm-discarded", svm_discarded },
	{ "svm-retry-swapped", retry_swapped },
	{ "svm-retry-migrates", retry_migrates },
	{ "svm-migrated-back", migrated_back },
	{ 0 },
};
