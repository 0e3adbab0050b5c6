// SPDX-License-Identifier: LGPL-2.1
/*
 * It keeps no descriptor and starts no thread. Its system calls go through syscall(), since the C
 * library's own wrappers would be points of cancellation.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "shared/channel.h"

#include "event/range_text.h"
#include "record/presence.h"
#include "recorder.h"
#include "stub.h"
#include "symbols.h"

#define LOOK_INTERVAL_NS (100 * NS_PER_MS)
#define RETRY_NS (20 * NS_PER_MS)

/* A child gets this page zeroed, however it was forked. */
struct connection {
	struct hfk_channel *channel;
	u32 pid;
	bool was_tried;
	u64 next_try;
};

static struct sockaddr_un address = { .sun_family = AF_UNIX };
static socklen_t address_size;
static unsigned int known_filters;
static struct connection *connection;
static bool is_filtered;
static bool was_present;
static u64 next_look;
static __thread u32 own_pid, own_tid;

void hfk_read_environment(char **environment)
{
	const char *value = NULL;
	size_t length = 0;

	while (environment && *environment && !value)
		value = hfk_after_prefix(*environment++, HFK_CHANNEL_VARIABLE "=");
	if (!value || getauxval(AT_SECURE))
		return;
	for (; value[length] && value[length] != ':' && length < sizeof(address.sun_path) - 1;
	     length++)
		address.sun_path[length + 1] = value[length];
	if (value[length] != ':')
		return;
	address_size = offsetof(struct sockaddr_un, sun_path) + 1 + length;
	known_filters = hfk_small_number(value + length + 1);
}

static bool send_descriptor(int fd)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(fd))];
	} control = { .header = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	struct iovec byte = { "", 1 };
	struct msghdr message = { &address, address_size, &byte, 1, &control, sizeof(control), 0 };
	long sender = syscall(SYS_socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	bool was_sent;

	if (sender < 0)
		return false;
	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	was_sent = syscall(SYS_sendmsg, sender, &message, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
	syscall(SYS_close, sender);
	return was_sent;
}

/* A file that passes the limit on file sizes earns a SIGXFSZ. */
static bool may_write_file(size_t size)
{
	struct rlimit limit;

	return !getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur >= size;
}

static struct hfk_channel *open_channel(void)
{
	struct hfk_channel *channel = MAP_FAILED;
	int fd = (int)syscall(SYS_memfd_create, "hfk", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0)
		return NULL;
	if (may_write_file(sizeof(*channel)) && !syscall(SYS_ftruncate, fd, sizeof(*channel)) &&
	    !syscall(SYS_fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK))
		channel = mmap(NULL, sizeof(*channel), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_POPULATE, fd, 0);
	if (channel != MAP_FAILED) {
		channel->version = HFK_CHANNEL_VERSION;
		if (madvise(channel, sizeof(*channel), MADV_DONTFORK) || !send_descriptor(fd)) {
			munmap(channel, sizeof(*channel));
			channel = MAP_FAILED;
		}
	}
	syscall(SYS_close, fd);
	return channel == MAP_FAILED ? NULL : channel;
}

static struct connection *own_connection(void)
{
	struct connection *page, *earlier = __atomic_load_n(&connection, __ATOMIC_ACQUIRE);

	if (likely(earlier) || is_filtered)
		return earlier;
	page = mmap(NULL, sizeof(*page), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		    0);
	if (page == MAP_FAILED)
		return NULL;
	if (!madvise(page, sizeof(*page), MADV_WIPEONFORK) &&
	    __atomic_compare_exchange_n(&connection, &earlier, page, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return page;
	munmap(page, sizeof(*page));
	return earlier;
}

/* The socket holds few messages, and many ranks may start at once. */
static void connect_to_recorder(struct connection *own)
{
	struct hfk_channel *channel;

	own->pid = getpid();
	errno = 0;
	channel = open_channel();
	__atomic_store_n(&own->channel, channel, __ATOMIC_RELEASE);
	if (channel || errno != EAGAIN)
		return;
	own->next_try = hfk_now(CLOCK_MONOTONIC_COARSE) + RETRY_NS;
	__atomic_store_n(&own->was_tried, false, __ATOMIC_RELEASE);
}

/* A filter that came before the exec, and that the recorder lacks, may be of any kind. */
static bool has_channel(void)
{
	struct connection *own = own_connection();

	if (own && !is_filtered && !__atomic_load_n(&own->was_tried, __ATOMIC_RELAXED) &&
	    hfk_now(CLOCK_MONOTONIC_COARSE) >= own->next_try &&
	    !__atomic_exchange_n(&own->was_tried, true, __ATOMIC_ACQ_REL) &&
	    hfk_count_filters() <= known_filters)
		connect_to_recorder(own);
	return own && __atomic_load_n(&own->channel, __ATOMIC_ACQUIRE);
}

static noinline bool look_for_recorder(void)
{
	int old_errno = errno;
	bool is_present = address_size ? has_channel() : !is_filtered && hfk_presence_detect();

	errno = old_errno;
	return is_present;
}

bool hfk_is_recorded(void)
{
	u64 now;

	if (address_size)
		return (connection && connection->channel) || look_for_recorder();
	now = hfk_now(CLOCK_MONOTONIC_COARSE);
	if (unlikely(now >= __atomic_load_n(&next_look, __ATOMIC_ACQUIRE))) {
		__atomic_store_n(&was_present, look_for_recorder(), __ATOMIC_RELAXED);
		__atomic_store_n(&next_look, now + LOOK_INTERVAL_NS, __ATOMIC_RELEASE);
	}
	return __atomic_load_n(&was_present, __ATOMIC_RELAXED);
}

/* With a page of its code marked so, the library counts as absent, and breakpoints take over. */
static void resign(void)
{
	struct hfk_call_message message = { .type = HFK_RECORD_LIBRARY };
	u64 size = getauxval(AT_PAGESZ);
	int old_errno = errno;

	syscall(SYS_madvise, (u64)resign & -size, size, MADV_DONTDUMP);
	errno = old_errno;
	if (look_for_recorder())
		hfk_send_call(&message);
}

/* A channel needs no system call once it is open. */
void hfk_prepare_for_filter(void)
{
	if (address_size)
		hfk_is_recorded();
	else if (!is_filtered)
		resign();
	is_filtered = true;
}

bool hfk_is_filtered(void)
{
	return is_filtered;
}

/* A thread's clock has its id in it, and the C library knows that without asking the kernel. */
static u32 find_tid(void)
{
	__typeof__(pthread_getcpuclockid) *clock_of = hfk_find_next("pthread_getcpuclockid");
	clockid_t clock;

	return clock_of && !clock_of(pthread_self(), &clock) ? (u32) ~(clock >> 3) :
							       connection->pid;
}

/* NULL if the ring is full, as when the recorder has died. */
static struct hfk_channel_entry *reserve(u64 *number)
{
	struct hfk_channel *channel = connection ? connection->channel : NULL;
	struct hfk_channel_entry *entry;
	__u64 last;

	if (!channel)
		return NULL;
	if (unlikely(own_pid != connection->pid)) {
		own_tid = find_tid();
		own_pid = connection->pid;
	}
	last = __atomic_load_n(&channel->reserved, __ATOMIC_RELAXED);
	do {
		if (last - __atomic_load_n(&channel->consumed, __ATOMIC_ACQUIRE) >=
			    HFK_CHANNEL_ENTRIES &&
		    last == __atomic_load_n(&channel->reserved, __ATOMIC_RELAXED)) {
			__atomic_add_fetch(&channel->lost, 1, __ATOMIC_RELAXED);
			return NULL;
		}
	} while (!__atomic_compare_exchange_n(&channel->reserved, &last, last + 1, true,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	*number = last + 1;
	entry = &channel->entries[*number % HFK_CHANNEL_ENTRIES];
	entry->time = hfk_now(CLOCK_MONOTONIC);
	entry->tid = own_tid;
	return entry;
}

static void tell_module(int option, u64 first, u64 second, u64 third)
{
	int *error = &errno, old_error = *error;

	if (!is_filtered)
		syscall(SYS_prctl, option, first, second, third, 0L);
	*error = old_error;
}

static void send_message(int option, const void *message, size_t size)
{
	struct hfk_channel_entry *entry;
	u64 number;

	if (address_size) {
		entry = reserve(&number);
		if (!entry)
			return;
		entry->is_range = option == HFK_PRCTL_RANGE;
		memcpy(entry->text, message, size);
		__atomic_store_n(&entry->sequence, number, __ATOMIC_RELEASE);
	} else {
		tell_module(option, (u64)message, size, 0);
	}
}

void hfk_send_call(const struct hfk_call_message *message)
{
	send_message(HFK_PRCTL_CALL, message, sizeof(*message));
}

void hfk_send_return(u8 serial, u8 flags, u64 allocated)
{
	if (address_size)
		hfk_send_call(&(struct hfk_call_message){ .type = HFK_RECORD_RETURN,
							  .serial = serial,
							  .flags = flags,
							  .addresses[0] = allocated });
	else
		tell_module(HFK_PRCTL_RETURN, serial, flags, allocated);
}

void hfk_send_range(const char *name)
{
	char text[HFK_RANGE_TEXT_SIZE + 1] = "";

	if (!hfk_is_recorded())
		return;
	hfk_range_text_write(text, name);
	send_message(HFK_PRCTL_RANGE, text, HFK_RANGE_TEXT_SIZE);
}
