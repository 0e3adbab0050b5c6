// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "blame/analysis.h"
#include "imported_files.h"

#define MAX_JOBS 4096

void import_file(void)
{
	if (read_view(REPORT_JSON))
		fail_msg("%s", hfk_last_error());
}

void import_bytes(const void *bytes, size_t length)
{
	write_bytes(bytes, length);
	import_file();
}

void import_text(const char *text)
{
	import_bytes(text, strlen(text));
}

void convert_with(const char *command)
{
	int converted = memfd_create("converted", MFD_CLOEXEC);
	char line[512];

	snprintf(line, sizeof(line), "IN=/proc/%d/fd/%d; (%s) >/proc/%d/fd/%d", getpid(), scene.fd,
		 command, getpid(), converted);
	/* NOLINTNEXTLINE(cert-env33-c): the commands are the tests' own */
	assert_int_equal(system(line), 0);
	close(scene.fd);
	scene.fd = converted;
}

void assert_import_refused(const char *words)
{
	assert_int_equal(read_view(REPORT_JSON), -1);
	assert_true(contains(hfk_last_error(), words));
	assert_true(contains(hfk_last_error(), "; "));
}

static struct imported_job jobs[MAX_JOBS];

static int note_job(void *count, const struct hfk_job *job, struct hfk_path *path)
{
	struct imported_job *noted = &jobs[(*(size_t *)count)++];

	assert_true(noted < jobs + MAX_JOBS);
	*noted = (struct imported_job){ .context = job->context,
					.seqno = job->seqno,
					.submit = job->submit,
					.run = job->run,
					.done = job->done,
					.pid = job->task->pid };
	memcpy(noted->ring, job->engine->timeline->name, sizeof(noted->ring));
	memcpy(noted->comm, job->task->comm, sizeof(noted->comm));
	return 0;
}

const struct imported_job *imported_jobs(size_t *count)
{
	const struct hfk_listener listener = { .on_job = note_job, .owner = count };
	static struct hfk_analysis analysis;

	*count = 0;
	assert_int_equal(lseek(scene.fd, 0, SEEK_SET), 0);
	if (hfk_analyse(&analysis, scene.fd, "imported", &listener))
		fail_msg("%s", hfk_last_error());
	hfk_analysis_release(&analysis);
	return jobs;
}
