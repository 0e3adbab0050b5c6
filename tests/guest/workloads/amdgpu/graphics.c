// SPDX-License-Identifier: GPL-2.0
/* The cases whose jobs go through amdgpu's submit ioctl. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../trials/counters.h"
#include "../trials/trial.h"
#include "render.h"

#define GTT AMDGPU_GEM_DOMAIN_GTT
#define VRAM AMDGPU_GEM_DOMAIN_VRAM
#define SMALL (256 << 10)
/* Two of these do not fit in the model's VRAM. */
#define HALF_OF_VRAM (64 * MIB)

static void time_copy(const char *role, const struct copy *copy, const struct buffer *buffer)
{
	struct truth truth;

	begin_role(&truth);
	render_copy(copy);
	end_role(&truth, role, buffer);
}

/* The first copy also gets the pages, and makes page tables. */
static void time_controls(const struct copy *copy, const struct buffer *buffer)
{
	unsigned int i;

	render_copy(copy);
	for (i = 0; i < CONTROLS; i++)
		time_copy("control", copy, buffer);
}

static struct amdgpu_cs_fence submit_timed(const struct copy *copy)
{
	struct amdgpu_cs_fence fence;
	struct truth truth;

	begin_truth(&truth);
	fence = render_submit(copy);
	end_role(&truth, "submit", &(struct buffer){ .size = copy->size });
	return fence;
}

/* More at once than the scheduler hands to a ring, so that some have to queue. */
static void bursts(void)
{
	struct amdgpu_cs_fence fences[2];
	struct object source, vram[2], back;
	struct buffer mapped;
	unsigned int i;

	render_open();
	sleep_ms(100);
	render_print_clock();
	source = render_allocate(GTT, 8 * MIB);
	back = render_allocate(GTT, 8 * MIB);
	mapped = render_map(&source);
	write_pattern(&mapped);
	for (i = 0; i < ARRAY_SIZE(vram); i++)
		vram[i] = render_allocate(VRAM, 8 * MIB);
	sleep_ms(100);
	for (i = 0; i < 12; i++)
		fences[i % 2] = submit_timed(&(struct copy){
			&vram[i % 2], &source, (8 - i / 2) * MIB, .rounds = 3, .queue = i % 2 });
	render_wait(fences[0]);
	render_wait(fences[1]);
	render_wait(submit_timed(&(struct copy){ &back, &vram[1], .size = back.size }));
	render_wait(render_submit_empty(AMDGPU_HW_IP_GFX));
	render_wait(render_submit_empty(AMDGPU_HW_IP_COMPUTE));
	check_pattern(render_map(&back).bytes, back.size);
	sleep_ms(100);
	render_print_clock();
}

/* amdgpu gets the pages of registered memory anew in each submit. */
static void copy_from_userptr(struct buffer buffer, void (*sicken)(const struct buffer *buffer),
			      bool in_gang)
{
	struct object source, target;
	struct copy copy = { &target, &source, SMALL, .in_gang = in_gang };
	struct buffer copied;

	render_open();
	source = render_register(&buffer);
	target = render_allocate(GTT, SMALL);
	copied = render_map(&target);
	time_controls(&copy, &buffer);
	memset(copied.bytes, 0xff, SMALL);
	sicken(&buffer);
	time_copy("sick", &copy, &buffer);
	REQUIRE(!memcmp(copied.bytes, buffer.bytes, SMALL));
}

static void userptr_swapped(void)
{
	copy_from_userptr(make_buffer("warm", 4 * MIB), swap_out, false);
}

static void gang(void)
{
	copy_from_userptr(make_buffer("warm", 4 * MIB), swap_out, true);
}

static void userptr_untouched(void)
{
	copy_from_userptr(make_buffer("untouched", 64 * MIB), discard, false);
}

static void drop_model(const struct buffer *buffer)
{
	int fd = open(MODEL_FILE, O_RDONLY | O_CLOEXEC);

	discard(buffer);
	REQUIRE(!posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
	close(fd);
}

static void userptr_cold_file(void)
{
	copy_from_userptr(make_buffer("model", 6 * MIB), drop_model, false);
}

/* Brings back the beginning of @source, once @sicken has run. */
static void copy_from_object(uint32_t domain, size_t size, void (*sicken)(const struct copy *copy))
{
	struct object source, target;
	struct copy copy = { &target, &source, .size = SMALL };
	struct buffer mapped;

	render_open();
	source = render_allocate(domain, size);
	target = render_allocate(VRAM, SMALL);
	mapped = render_map(&source);
	write_pattern(&mapped);
	munmap(mapped.bytes, size);
	mapped = render_map(&target);
	time_controls(&copy, &(struct buffer){ .size = size });
	sicken(&copy);
	memset(mapped.bytes, 0, SMALL);
	time_copy("sick", &copy, &(struct buffer){ .size = size });
	check_pattern(mapped.bytes, SMALL);
}

static void use_rival(const struct copy *copy, uint32_t domain)
{
	struct object rival = render_allocate(domain, copy->from->size);

	render_copy(&(struct copy){ copy->to, &rival, .size = SMALL });
}

static void take_vram(const struct copy *copy)
{
	use_rival(copy, VRAM);
}

static void vram_full(void)
{
	copy_from_object(VRAM, HALF_OF_VRAM, take_vram);
}

/* The new buffer pushes the old one out, and the CPU cannot read that before it has arrived. */
static void read_while_moving(void)
{
	struct object old;
	struct buffer mapped;
	struct truth truth;
	unsigned int i;

	render_open();
	old = render_allocate(VRAM, HALF_OF_VRAM);
	mapped = render_map(&old);
	mapped.size = getpagesize();
	write_pattern(&mapped);
	render_wait(render_submit_empty(AMDGPU_HW_IP_GFX));
	for (i = 0; i <= CONTROLS; i++) {
		begin_role(&truth);
		if (i == CONTROLS)
			render_allocate(VRAM, HALF_OF_VRAM);
		check_pattern(mapped.bytes, mapped.size);
		render_wait(render_submit_empty(AMDGPU_HW_IP_GFX));
		end_role(&truth, role_in(i), &(struct buffer){ .size = old.size });
	}
}

static void take_ttm_pages(const struct copy *copy)
{
	lock_all_but(&(struct buffer){ 0 });
	limit_ttm(0);
	use_rival(copy, GTT);
	limit_ttm(1024 * MIB);
	reclaim_to_disk(copy->from->size);
}

static void ttm_swapped(void)
{
	copy_from_object(GTT, 4 * MIB, take_ttm_pages);
}

/* At last it discards a page of the buffer that its long job reads, and so waits for that job. */
static void invalidate_under_job(const struct partner *parent)
{
	struct buffer buffer = make_buffer("warm", 8 * MIB), other = make_buffer("warm", MIB);
	const struct buffer *victim;
	struct object source, target;
	struct amdgpu_cs_fence fence;
	struct truth truth;
	unsigned int i;

	render_open();
	source = render_register(&buffer);
	target = render_allocate(GTT, buffer.size);
	for (i = 0; i <= CONTROLS; i++) {
		victim = i < CONTROLS ? &other : &buffer;
		meet(parent);
		fence = render_submit(
			&(struct copy){ &target, &source, buffer.size, .rounds = 12 });
		meet(parent);
		begin_truth(&truth);
		discard(&(struct buffer){ victim->bytes, .size = getpagesize() });
		end_role(&truth, "invalidator", victim);
		render_wait(fence);
	}
	meet(parent);
}

static void behind_notifier(void)
{
	struct partner partner = start_partner(invalidate_under_job);
	struct truth truth;
	unsigned int i;

	render_open();
	render_wait(render_submit_empty(AMDGPU_HW_IP_GFX));
	for (i = 0; i <= CONTROLS; i++) {
		meet(&partner);
		meet(&partner);
		begin_role(&truth);
		render_wait(render_submit_empty(AMDGPU_HW_IP_GFX));
		end_role(&truth, role_in(i), &(struct buffer){ 0 });
	}
	meet(&partner);
	join_partner(&partner);
}

static bool is_resident(const struct buffer *buffer)
{
	unsigned char pages[buffer->size / getpagesize()];

	REQUIRE(!mincore(buffer->bytes, buffer->size, pages));
	return !memchr(pages, 0, sizeof(pages));
}

/* It takes one of two buffers away again, while the submit is still waiting for the other. */
static void *discard_during_submit(void *buffers)
{
	struct buffer *pair = buffers;
	unsigned int turn = 0;
	struct truth truth;

	while (!is_resident(&pair[++turn % 2]))
		sleep_ms(10);
	begin_role(&truth);
	discard(&pair[turn % 2]);
	end_role(&truth, "invalidator", &pair[turn % 2]);
	return NULL;
}

/* The submit fails with EAGAIN, and libdrm repeats it. */
static void submit_again(void)
{
	struct buffer pair[] = { make_buffer("warm", 4 * MIB), make_buffer("warm", 4 * MIB) };
	struct object target, source, other;
	struct copy copy = { &target, &source, SMALL, .also = &other };
	pthread_t thread;

	render_open();
	source = render_register(&pair[0]);
	other = render_register(&pair[1]);
	target = render_allocate(GTT, SMALL);
	time_controls(&copy, pair);
	swap_out(&pair[0]);
	swap_out(&pair[1]);
	thread = start_small_thread(discard_during_submit, pair);
	time_copy("sick", &copy, pair);
	pthread_join(thread, NULL);
}

const struct test_case graphics_cases[] = {
	{ "bursts", bursts },
	{ "userptr-swapped", userptr_swapped },
	{ "userptr-untouched", userptr_untouched },
	{ "userptr-cold-file", userptr_cold_file },
	{ "gang", gang },
	{ "vram-full", vram_full },
	{ "read-while-moving", read_while_moving },
	{ "ttm-swapped", ttm_swapped },
	{ "behind-notifier", behind_notifier },
	{ "submit-again", submit_again },
	{ 0 },
};
