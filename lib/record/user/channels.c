// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/text.h"
#include "event/range_text.h"
#include "event/runtimes.h"
#include "record/presence.h"
#include "record/user/channels.h"
#include "record/user/processes.h"
#include "record/user/sampling.h"

/* A call whose address is in no known mapping has them read again. If that is in vain, it rests this long. */
#define MAPPINGS_NS (100 * NS_PER_MS)
#define MAX_ACCEPTED 64

int hfk_channels_listen(char *name, size_t size)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), on = 1;
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	socklen_t length = sizeof(address) - 1;

	/* Bound with no name, it gets an abstract one that is free. */
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)) ||
	    bind(fd, (void *)&address, sizeof(address.sun_family)) ||
	    getsockname(fd, (void *)&address, &length)) {
		hfk_fail("cannot make a socket for the program: %s; check ulimit -n",
			 strerror(errno));
		if (fd >= 0)
			close(fd);
		return -1;
	}
	snprintf(name, size, "%s:%u", address.sun_path + 1, hfk_count_filters());
	return fd;
}

/* Only a file that cannot shrink is safe to map. */
static struct hfk_channel *map_channel(int fd)
{
	int seals = fcntl(fd, F_GET_SEALS);
	struct hfk_channel *channel;
	struct stat status;

	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &status) ||
	    status.st_size != sizeof(*channel) || status.st_blksize != sysconf(_SC_PAGESIZE))
		return NULL;
	channel = mmap(NULL, sizeof(*channel), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (channel != MAP_FAILED && channel->version == HFK_CHANNEL_VERSION)
		return channel;
	if (channel != MAP_FAILED)
		munmap(channel, sizeof(*channel));
	return NULL;
}

static int find_all_children(struct hfk_user_recording *recording)
{
	struct hfk_user_process *process;
	size_t cursor = 0, count = recording->processes.count;

	while ((process = hfk_map_next(&recording->processes, &cursor))) {
		if (hfk_user_find_children(recording, process))
			return -1;
		if (count != recording->processes.count)
			cursor = 0;
		count = recording->processes.count;
	}
	return 0;
}

/* Anyone can reach the socket. A stranger is served only if it runs as this user, as a daemon may. */
static int adopt(struct hfk_user_recording *recording, const struct ucred *sender, int fd)
{
	struct hfk_user_process *process = hfk_map_get(&recording->processes, sender->pid);
	struct hfk_channel *channel;

	if (!process && find_all_children(recording))
		return -1;
	process = hfk_map_get(&recording->processes, sender->pid);
	if (!process && sender->uid == getuid() &&
	    hfk_user_add_sender(recording, sender->pid, &process))
		return -1;
	channel = process ? map_channel(fd) : NULL;
	if (!channel)
		return 0;
	if (process->channel)
		munmap(process->channel, sizeof(*channel));
	process->channel = channel;
	process->consumed = 0;
	process->lost = 0;
	return 0;
}

/* Returns 0 if nothing was waiting. */
static int accept_one(struct hfk_user_recording *recording, int socket)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(struct ucred)) + CMSG_LEN(sizeof(int))];
	} control;
	struct msghdr message = { .msg_control = &control,
				  .msg_controllen = CMSG_SPACE(sizeof(struct ucred)) +
						    CMSG_LEN(sizeof(int)) };
	struct ucred sender = { 0 };
	struct cmsghdr *part;
	int fd = -1, result;

	if (recvmsg(socket, &message, MSG_CMSG_CLOEXEC) < 0)
		return 0;
	for (part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part)) {
		if (part->cmsg_type == SCM_CREDENTIALS)
			memcpy(&sender, CMSG_DATA(part), sizeof(sender));
		else if (part->cmsg_type == SCM_RIGHTS && part->cmsg_len == CMSG_LEN(sizeof(fd)))
			memcpy(&fd, CMSG_DATA(part), sizeof(fd));
	}
	if (fd < 0)
		return 1;
	result = sender.pid ? adopt(recording, &sender, fd) : 0;
	close(fd);
	return result ?: 1;
}

int hfk_channels_accept(struct hfk_user_recording *recording, int socket)
{
	int result = 1, left = MAX_ACCEPTED;

	while (result > 0 && left--)
		result = accept_one(recording, socket);
	return result < 0 ? -1 : 0;
}

/* A driver's mapping may be either end: ROCm maps the GPU's memory, and CUDA its pinned buffers. */
enum likeness_to_host {
	UNREADABLE,
	OF_DRIVER,
	OF_HOST,
};

static enum likeness_to_host likeness_at(const struct hfk_address_space *space, u64 address)
{
	const struct hfk_mapping *mapping = hfk_mapping_at(space, address);

	if (!mapping || !(mapping->mode & HFK_MAPPING_READ))
		return UNREADABLE;
	return hfk_begins_with(mapping->name, "/dev/dri/") ||
			       hfk_begins_with(mapping->name, "/dev/nvidia") ?
		       OF_DRIVER :
		       OF_HOST;
}

static bool are_mapped(const struct hfk_address_space *space, const struct hfk_call_message *call)
{
	return hfk_mapping_at(space, call->addresses[0]) &&
	       hfk_mapping_at(space, call->addresses[1]);
}

/* Leaves the end of a copy that is host memory as its first address, or 0 if that is unknown. */
static int choose_address(struct hfk_user_recording *recording, struct hfk_user_process *process,
			  struct hfk_call_message *call)
{
	struct hfk_address_space *space = &process->space;
	enum likeness_to_host first, second;

	if (!call->addresses[1] || !call->addresses[0]) {
		call->addresses[0] |= call->addresses[1];
		return 0;
	}
	if (!are_mapped(space, call) && recording->now - process->unmapped_at > MAPPINGS_NS) {
		if (hfk_address_space_update(space, recording->previous, recording->now))
			return -1;
		process->unmapped_at = are_mapped(space, call) ? 0 : recording->now;
	}
	first = likeness_at(space, call->addresses[0]);
	second = likeness_at(space, call->addresses[1]);
	if (first > second)
		call->flags |= HFK_CALL_TO_HOST;
	else
		call->addresses[0] = second > first ? call->addresses[1] : 0;
	return 0;
}

static int note_entry(struct hfk_user_recording *recording, struct hfk_user_process *process,
		      struct hfk_channel_entry *entry)
{
	struct hfk_event event = { .time = entry->time };
	struct hfk_user_thread *thread;
	int result;

	if (hfk_user_find_thread(recording, process, entry->tid, &thread))
		return -1;
	if (thread)
		thread->heard_at = recording->now;
	if (!thread || entry->is_range)
		return 0;
	if (entry->call.type == HFK_RECORD_CALL && choose_address(recording, process, &entry->call))
		return -1;
	result = hfk_read_call_message(&recording->messages, &entry->call, &event);
	if (result <= 0 || event.call.kind == HFK_CALL_RELEASE ||
	    event.call.kind == HFK_CALL_COMMUNICATOR)
		return result < 0 ? -1 : 0;
	thread->has_called = true;
	thread->call_begin = event.type == HFK_RECORD_CALL ? entry->time : 0;
	thread->call_address = event.call.address;
	thread->call_bytes = event.call.bytes == HFK_UNKNOWN ? 1 : event.call.bytes;
	return 0;
}

int hfk_channel_collect(struct hfk_user_recording *recording, struct hfk_user_process *process)
{
	struct hfk_channel *channel = process->channel;

	for (process->inbox_count = 0; channel && process->inbox_count < HFK_CHANNEL_ENTRIES;) {
		struct hfk_channel_entry
			*shared = &channel->entries[(process->consumed + 1) % HFK_CHANNEL_ENTRIES],
			*entry;

		if (__atomic_load_n(&shared->sequence, __ATOMIC_ACQUIRE) != process->consumed + 1)
			break;
		if (hfk_grow(&process->inbox, &process->inbox_capacity, process->inbox_count,
			     sizeof(*entry)))
			return -1;
		entry = memcpy(&process->inbox[process->inbox_count], shared, sizeof(*entry));
		/* A later pass takes it, unless its clock is not the recorder's. */
		if (entry->time > recording->now && entry->time - recording->now < NS_PER_S &&
		    !process->has_ended)
			break;
		entry->time = min_u64(max_u64(entry->time, recording->previous), recording->now);
		process->consumed++;
		process->inbox_count++;
		if (note_entry(recording, process, entry))
			return -1;
	}
	if (channel)
		__atomic_store_n(&channel->consumed, process->consumed, __ATOMIC_RELEASE);
	return 0;
}

static int tell_library(struct hfk_user_recording *recording,
			const struct hfk_user_process *process, const char *name, u64 time)
{
	struct hfk_event event = { time, .type = HFK_RECORD_LIBRARY, .task = process->task,
				   .library = { process->task, hfk_note_new(name, HFK_PATH_SIZE),
						0 } };
	int result = event.library.name ? hfk_user_queue(recording, event) : -1;

	hfk_put(event.library.name);
	return result;
}

/* The runtime tells what is pinned, and PyTorch which words the remedies take. */
static int describe(struct hfk_user_recording *recording, struct hfk_user_process *process,
		    const struct hfk_event *call)
{
	struct hfk_signature signature;
	const struct hfk_runtime *runtime =
		hfk_find_function(hfk_without_runtime(call->call.name->text), &signature);
	char name[HFK_LIBRARY_NAME_SIZE];

	process->was_described = true;
	snprintf(name, sizeof(name), "%s %s", runtime->name, runtime->files[0]);
	if (hfk_address_space_update(&process->space, sub_sat(recording->now, MAPPINGS_NS),
				     recording->now) ||
	    (process->space.has_torch &&
	     tell_library(recording, process, "framework libtorch", call->time)) ||
	    (process->space.has_unknown_python && !process->space.python.layout &&
	     hfk_note_unknown_python(recording->capture)))
		return -1;
	return tell_library(recording, process, name, call->time);
}

static int tell_entry(struct hfk_user_recording *recording, struct hfk_user_process *process,
		      const struct hfk_channel_entry *entry)
{
	struct hfk_user_thread *thread = hfk_map_get(&process->threads, entry->tid);
	struct hfk_event event = { entry->time, .type = HFK_RECORD_RANGE };
	int result;

	if (!thread)
		return 0;
	event.task = thread->task;
	if (entry->is_range) {
		result = hfk_range_text_parse(entry->text, sizeof(entry->text), &event.range);
		result = result > 0 ? hfk_user_queue(recording, event) : result;
		hfk_put(event.range.name);
		return result;
	}
	result = hfk_read_call_message(&recording->messages, &entry->call, &event);
	if (result <= 0)
		return result;
	if (event.type == HFK_RECORD_CALL && event.call.address)
		event.call.memory = HFK_MEMORY_PAGEABLE;
	if (hfk_tell_until_message(recording, thread, event.time) ||
	    (event.type == HFK_RECORD_CALL && !process->was_described &&
	     event.call.kind != HFK_CALL_COMMUNICATOR && describe(recording, process, &event)))
		return -1;
	return hfk_user_queue(recording, event);
}

int hfk_channel_tell(struct hfk_user_recording *recording, struct hfk_user_process *process)
{
	u64 lost =
		process->channel ? __atomic_load_n(&process->channel->lost, __ATOMIC_RELAXED) : 0;
	char key[32], sentence[160];
	size_t i;

	for (i = 0; i < process->inbox_count; i++)
		if (tell_entry(recording, process, &process->inbox[i]))
			return -1;
	process->inbox_count = 0;
	if (!lost || process->lost)
		return 0;
	/* A record of loss would put every process's figures in doubt. */
	process->lost = lost;
	snprintf(key, sizeof(key), HFK_FACT_UNSEEN "full");
	snprintf(
		sentence, sizeof(sentence),
		"Some calls of process %u are missing, since they came faster than they were read.",
		process->pid);
	return hfk_capture_note(recording->capture, key, sentence);
}
