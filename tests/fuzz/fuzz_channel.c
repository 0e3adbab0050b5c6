// SPDX-License-Identifier: GPL-2.0
/* What a program writes to the user backend. This process stands for that program. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "file/hfk/writer.h"
#include "record/user/channels.h"
#include "record/user/processes.h"

#include "fuzz.h"

static void write_queue(struct hfk_user_recording *recording, int fd)
{
	struct hfk_capture_writer *writer = hfk_capture_writer_new(fd, recording->capture);
	size_t i;

	require(writer, "the recording starts");
	hfk_user_sort_queue(recording);
	for (i = 0; i < recording->queued; i++) {
		const struct hfk_event *event = &recording->queue[i].event;

		require(event->task->pid == (u32)getpid(), "a program speaks only of itself");
		require(!hfk_capture_writer_add(writer, event), "each event is written");
	}
	require(!hfk_capture_writer_finish(writer, recording->now), "the recording ends");
	hfk_capture_writer_free(writer);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct hfk_channel channel;
	struct hfk_capture capture = { .begin = 1 };
	struct hfk_user_recording recording = { &capture, .previous = 1, .now = NS_PER_S };
	struct hfk_user_process *process;
	int fd = empty_file();

	size = min_u64(size, sizeof(channel.entries) - sizeof(*channel.entries));
	memcpy(channel.entries + 1, data, size);
	channel.lost = size % 7 == 0;
	if (hfk_capture_note(&capture, HFK_FACT_SOURCE, HFK_SOURCE_IS_USER) ||
	    hfk_user_add_sender(&recording, getpid(), &process))
		abort();
	process->channel = &channel;
	require(!hfk_channel_collect(&recording, process) && !hfk_channel_tell(&recording, process),
		"no entry ends the recording");
	process->channel = NULL;
	memset(channel.entries + 1, 0, size);
	write_queue(&recording, fd);

	hfk_user_clear_queue(&recording);
	free(recording.queue);
	hfk_map_clear(&recording.processes, hfk_user_free_process);
	hfk_call_messages_release(&recording.messages);
	hfk_capture_release(&capture);
	require(view_report(fd, size), "the capture opens");
	return 0;
}
