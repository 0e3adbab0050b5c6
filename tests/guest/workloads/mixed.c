// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: mixed SEED THREADS CGROUP
 * Four processes of THREADS submitters each run 1,000 jobs on two rings, beside a thread that never
 * stops faulting. Prints every job. Its role is "healthy", or the cause, link and via of its stall.
 *
 * So that a healthy job has no paging on its path, all else is resident, nothing takes the mmap
 * lock for writing once jobs run, and a rest follows whatever prepares a buffer.
 */
#include <fcntl.h>
#include <libdrm/drm.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/helper_processes.h"
#include "common/scheduled.h"

#define PROCESSES 4
#define JOBS 1000
#define MAX_THREADS 10
#define KIB 1024UL
#define STACK_SIZE (128 * KIB)

/* A buffer that is used again and again, each time with a random length. */
struct source {
	struct buffer whole;
	size_t least;
};

struct submitter {
	pthread_t thread, producer;
	unsigned int seed;
	struct job *next, *end;
	struct source anonymous, private_file, cached_file, cold_file, swappable;
	uint32_t region;
	int cold_fd;
	struct buffer on_demand, to_produce, read_into;
	sem_t order, delivery;
};

struct round {
	const char *role;
	void (*run)(struct submitter *self, struct job *job);
	/*
	 * Nothing in a trace says which of a process's running jobs raised a device fault, and a
	 * pause stops them all. So the process runs no other job meanwhile.
	 */
	bool alone;
};

struct shared_state {
	pthread_barrier_t barrier;
	sem_t output;
};

static struct shared_state *shared;
static pthread_rwlock_t process_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static struct source resident;
static struct buffer registered;
static int cached_fd, virtio_gpu;

static size_t random_below(struct submitter *self, size_t limit)
{
	return rand_r(&self->seed) % limit;
}

static struct job *next_job(struct submitter *self, const char *role)
{
	enum timergpu_route route = random_below(self, 2) ? TIMERGPU_DMA : TIMERGPU_GFX;

	*self->next = new_job(role, route, 1 + random_below(self, 3));
	return self->next++;
}

static struct buffer part_of(struct submitter *self, const struct source *source)
{
	struct buffer part = source->whole;

	part.size = source->least + random_below(self, part.size - source->least);
	part.size -= part.size % getpagesize();
	return part;
}

static struct buffer unmapped_part(struct submitter *self, const struct source *source)
{
	REQUIRE(!madvise(source->whole.bytes, source->whole.size, MADV_DONTNEED));
	return part_of(self, source);
}

static void timed_touch(struct job *job, struct buffer buffer)
{
	struct truth truth;

	begin_truth(&truth);
	touch(&buffer);
	end_truth(&truth);
	job->waited_ns = truth.faults ? truth.wall_ns : 0;
}

static void stage(struct job *job, struct buffer buffer)
{
	rest();
	timed_touch(job, buffer);
	submit_and_await(job);
}

static void submit_with(struct job *job, struct buffer buffer, enum timergpu_access access)
{
	use_buffer(job, &buffer, access);
	rest();
	submit_and_await(job);
}

static void run_healthy(struct submitter *self, struct job *job)
{
	(void)self;
	rest();
	submit_and_await(job);
}

static void page_ahead(struct submitter *self, struct job *job)
{
	struct buffer buffer = unmapped_part(self, &self->anonymous);

	touch(&buffer);
	run_healthy(self, job);
}

static void first_touch(struct submitter *self, struct job *job)
{
	stage(job, unmapped_part(self, &self->anonymous));
}

static void copy_on_write(struct submitter *self, struct job *job)
{
	stage(job, unmapped_part(self, &self->private_file));
}

static void map_cached_file(struct submitter *self, struct job *job)
{
	stage(job, unmapped_part(self, &self->cached_file));
}

static void read_file(struct submitter *self, struct job *job)
{
	struct buffer buffer = unmapped_part(self, &self->cold_file);

	REQUIRE(!posix_fadvise(self->cold_fd, 0, 0, POSIX_FADV_DONTNEED));
	stage(job, buffer);
}

static void read_by_call(struct submitter *self, struct job *job)
{
	struct buffer buffer = unmapped_part(self, &self->cold_file);
	uint64_t begin;

	REQUIRE(!posix_fadvise(self->cold_fd, 0, 0, POSIX_FADV_DONTNEED));
	rest();
	begin = now_ns();
	REQUIRE(pread(self->cold_fd, self->read_into.bytes, buffer.size, 0) > 0);
	job->waited_ns = now_ns() - begin;
	submit_and_await(job);
}

static void free_pages(struct submitter *self, struct job *job)
{
	uint64_t begin;

	touch(&self->anonymous.whole);
	rest();
	begin = now_ns();
	unmapped_part(self, &self->anonymous);
	job->waited_ns = now_ns() - begin;
	submit_and_await(job);
}

/* virtio-gpu takes a buffer's pages as it creates it, and so no mapping is needed. */
static void allocate_in_driver(struct submitter *self, struct job *job)
{
	struct drm_mode_create_dumb create = { .width = 1024,
					       .height = 128 + random_below(self, 128),
					       .bpp = 32 };
	uint64_t begin;

	rest();
	begin = now_ns();
	REQUIRE(!ioctl(virtio_gpu, DRM_IOCTL_MODE_CREATE_DUMB, &create));
	job->waited_ns = now_ns() - begin;
	submit_and_await(job);
	REQUIRE(!ioctl(virtio_gpu, DRM_IOCTL_MODE_DESTROY_DUMB, &create.handle));
}

static void swap_in(struct submitter *self, struct job *job)
{
	struct buffer buffer = part_of(self, &self->swappable);

	/* Dirty pages stay in the swap cache, and the slow disk has no reads to serve. */
	buffer.write = true;
	touch(&buffer);
	REQUIRE(!madvise(buffer.bytes, buffer.size, MADV_PAGEOUT));
	buffer.write = false;
	stage(job, buffer);
}

static void pin_resident(struct submitter *self, struct job *job)
{
	submit_with(job, part_of(self, &resident), TIMERGPU_PIN_READ);
}

static void pin_private_file(struct submitter *self, struct job *job)
{
	submit_with(job, unmapped_part(self, &self->private_file), TIMERGPU_PIN_WRITE);
}

static void mirror_untouched(struct submitter *self, struct job *job)
{
	submit_with(job, unmapped_part(self, &self->anonymous), TIMERGPU_HMM_WRITE);
	/* Any other thread that is dropping its pages holds this one up. */
	if (job->truth.blocked_ns > job->truth.pin_ns / 2)
		job->role = "invalidation submit cpu";
}

static void *produce(void *argument)
{
	struct submitter *self = argument;

	while (!sem_wait(&self->order)) {
		/* Else this could take the submitter's CPU before that has begun to wait. */
		rest();
		timed_touch(self->next - 1, self->to_produce);
		sem_post(&self->delivery);
	}
	return NULL;
}

static void await_producer(struct submitter *self, struct job *job)
{
	self->to_produce = unmapped_part(self, &self->anonymous);
	rest();
	sem_post(&self->order);
	sem_wait(&self->delivery);
	submit_and_await(job);
}

static void use_helper(struct submitter *self, struct job *job, enum helper_kind kind)
{
	if (!claim_helper(kind)) {
		job->role = "healthy";
		run_healthy(self, job);
		return;
	}
	rest();
	job->waited_ns = await_helper(kind);
	submit_and_await(job);
	release_helper(kind);
}

static void await_fork(struct submitter *self, struct job *job)
{
	use_helper(self, job, HELPER_FORKS);
}

static void await_throttled(struct submitter *self, struct job *job)
{
	use_helper(self, job, HELPER_MEETS_ITS_LIMIT);
}

/* And a job on the other ring depends on it. */
static void fault_on_device(struct submitter *self, struct job *job)
{
	struct job *dependent;

	/* All of it, since the driver's walk over pages that are present is pinning. */
	REQUIRE(!madvise(self->on_demand.bytes, self->on_demand.size, MADV_DONTNEED));
	job->submit.region = self->region;
	rest();
	submit_job(job);
	if (self->next == self->end) {
		await_job(job);
		return;
	}
	dependent = next_job(self, "first-touch dependency device");
	dependent->submit.route = job->submit.route == TIMERGPU_DMA ? TIMERGPU_GFX : TIMERGPU_DMA;
	dependent->submit.after[0] = job->submit.signal;
	submit_and_await(dependent);
	await_job(job);
	if (dependent->truth.submit_ns < job->truth.done_ns)
		dependent->waited_ns = job->truth.fault_ns;
}

static void pause_queues(struct submitter *self, struct job *job)
{
	(void)self;
	rest();
	REQUIRE(!madvise(registered.bytes, registered.size, MADV_DONTNEED));
	submit_and_await(job);
}

static const struct round rounds[] = {
	{ "healthy", run_healthy, false },
	{ "healthy", page_ahead, false },
	{ "first-touch staging cpu", first_touch, false },
	{ "copy-on-write staging cpu", copy_on_write, false },
	{ "file-map staging cpu", map_cached_file, false },
	{ "file-read staging cpu", read_file, false },
	{ "file-read staging read", read_by_call, false },
	{ "unmap staging cpu", free_pages, false },
	{ "buffer-alloc staging driver", allocate_in_driver, false },
	{ "swap-in staging cpu", swap_in, false },
	{ "pinning submit pin", pin_resident, false },
	{ "copy-on-write submit pin", pin_private_file, false },
	{ "first-touch submit hmm", mirror_untouched, false },
	{ "first-touch producer cpu", await_producer, false },
	{ "fork producer cpu", await_fork, false },
	{ "memory-limit producer cpu", await_throttled, false },
	{ "first-touch execution device", fault_on_device, true },
	{ "invalidation execution device", pause_queues, true },
};

/* Healthy jobs follow some rounds with no rest at all. */
static void *run_rounds(void *argument)
{
	struct submitter *self = argument;

	pthread_barrier_wait(&shared->barrier);
	while (self->next < self->end) {
		const struct round *round = &rounds[random_below(self, ARRAY_SIZE(rounds))];

		if (round->alone)
			pthread_rwlock_wrlock(&process_lock);
		else
			pthread_rwlock_rdlock(&process_lock);
		round->run(self, next_job(self, round->role));
		while (self->next < self->end && random_below(self, 2))
			submit_and_await(next_job(self, "healthy"));
		pthread_rwlock_unlock(&process_lock);
	}
	pthread_barrier_wait(&shared->barrier);
	return NULL;
}

static int create_file(size_t size)
{
	int fd = open(DISK, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	struct buffer contents = make_buffer("warm", size);

	REQUIRE(fd >= 0 && write(fd, contents.bytes, size) == (ssize_t)size && !fsync(fd));
	munmap(contents.bytes, size);
	return fd;
}

static struct source file_source(int fd, size_t least, size_t most, bool write)
{
	char *bytes = mmap(NULL, most, PROT_READ | (write ? PROT_WRITE : 0), MAP_PRIVATE, fd, 0);

	REQUIRE(bytes != MAP_FAILED);
	return (struct source){ { bytes, most, write }, least };
}

static void start_thread(pthread_t *thread, void *(*run)(void *), struct submitter *self)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, make_buffer("warm", STACK_SIZE).bytes, STACK_SIZE);
	REQUIRE(!pthread_create(thread, &attributes, run, self));
}

/* The sizes make stalls of about 5 to 30 ms under emulation. */
static void start_submitter(struct submitter *self)
{
	self->anonymous = (struct source){ make_buffer("untouched", 1280 * KIB), 512 * KIB };
	self->on_demand = make_buffer("untouched", MIB);
	self->region = map_on_demand(&self->on_demand);
	REQUIRE(!timer_ioctl(TIMERGPU_IOCTL_PREFETCH, &self->region));
	self->swappable = (struct source){ map_anonymous(1536 * KIB), MIB };
	self->private_file = file_source(cached_fd, 384 * KIB, MIB, true);
	self->cached_file = file_source(cached_fd, 8 * MIB, 16 * MIB, false);
	self->cold_fd = create_file(128 * KIB);
	self->read_into = make_buffer("warm", 128 * KIB);
	self->cold_file = file_source(self->cold_fd, 48 * KIB, 128 * KIB, false);
	REQUIRE(!madvise(self->cold_file.whole.bytes, self->cold_file.whole.size, MADV_RANDOM));
	sem_init(&self->order, false, 0);
	sem_init(&self->delivery, false, 0);
	start_thread(&self->producer, produce, self);
	start_thread(&self->thread, run_rounds, self);
}

static void run_process(unsigned int index, unsigned int seed, size_t threads)
{
	static struct submitter submitters[MAX_THREADS];
	static struct job jobs[JOBS / PROCESSES];
	pthread_t bystander = 0;
	size_t i;

	start_process();
	virtio_gpu = open_drm("virtio_gpu", "card");
	resident = (struct source){ map_anonymous(96 * MIB), 48 * MIB };
	map_repeated(&resident.whole);
	registered = make_buffer("untouched", getpagesize());
	map_resident(&registered, 8 + 4 * index);
	for (i = 0; i < threads; i++) {
		submitters[i].seed = (seed * PROCESSES + index) * MAX_THREADS + i;
		submitters[i].next = jobs + ARRAY_SIZE(jobs) * i / threads;
		submitters[i].end = jobs + ARRAY_SIZE(jobs) * (i + 1) / threads;
		start_submitter(&submitters[i]);
	}
	if (!index)
		bystander = start_bystander();
	pthread_barrier_wait(&shared->barrier);
	pthread_barrier_wait(&shared->barrier);
	REQUIRE(index || stop_bystander(bystander) > JOBS);

	sem_wait(&shared->output);
	for (i = 0; i < ARRAY_SIZE(jobs); i++)
		print_job(&jobs[i]);
	fflush(stdout);
	sem_post(&shared->output);
	exit(0);
}

static void set_up(size_t threads)
{
	pthread_barrierattr_t attributes;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	REQUIRE(shared != MAP_FAILED);
	pthread_barrierattr_init(&attributes);
	pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&shared->barrier, &attributes, PROCESSES * (threads + 1));
	sem_init(&shared->output, true, 1);
	cached_fd = create_file(16 * MIB);
}

int main(int argc, char **argv)
{
	size_t threads = argc == 4 ? strtoul(argv[2], NULL, 10) : 0;
	pid_t children[PROCESSES];
	unsigned int i;

	REQUIRE(threads >= 1 && threads <= MAX_THREADS);
	start_helpers(argv[3]);
	set_up(threads);
	for (i = 0; i < PROCESSES; i++) {
		children[i] = fork();
		if (!children[i])
			run_process(i, strtoul(argv[1], NULL, 10), threads);
	}
	for (i = 0; i < PROCESSES; i++)
		await_child(children[i]);
	stop_helpers();
	return 0;
}
