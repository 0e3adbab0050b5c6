// SPDX-License-Identifier: GPL-2.0
/*
 * Opens the capture that a subcommand reads: a file, standard input, or one host of a merged file.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hfkread.h"

int open_capture(const char *file, const char **name)
{
	bool is_input = !strcmp(file, "-");
	int fd = is_input ? dup(STDIN_FILENO) : open(file, O_RDONLY | O_CLOEXEC);

	*name = is_input ? "standard input" : file;
	if (fd < 0)
		fail("cannot open %s: %s; %s", *name, strerror(errno),
		     errno == EACCES ?
			     "a capture is private to the user who recorded it, so try sudo" :
			     "check the path, or make a capture with 'hfkread record'");
	return fd;
}

static const char *spool_folder(void)
{
	return getenv("TMPDIR") ?: "/tmp";
}

static int cannot_spool(const char *name)
{
	return fail("cannot keep a copy of %s in %s: %s; set TMPDIR to a folder with room", name,
		    spool_folder(), strerror(errno));
}

static int spool(int from, const char *name, int to)
{
	char block[1 << 16];
	ssize_t length, done, written;

	while ((length = read(from, block, sizeof(block))) > 0) {
		for (done = 0; done < length; done += written) {
			written = write(to, block + done, length - done);
			if (written < 0)
				return cannot_spool(name);
		}
	}
	if (length < 0)
		return fail("cannot read %s: %s; give the path of a capture file", name,
			    strerror(errno));
	return STATUS_OK;
}

/* Opens a file without a name, for a copy of the input. Returns -1 after a message. */
static int open_copy(const char *name)
{
	int copy = open(spool_folder(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);

	if (copy < 0)
		cannot_spool(name);
	return copy;
}

/* Closes @fd, and returns @copy at its start unless @status says that it was not made. */
static int swap_for_copy(int fd, int copy, int status)
{
	close(fd);
	if (!status && !lseek(copy, 0, SEEK_SET))
		return copy;
	if (copy >= 0)
		close(copy);
	return -1;
}

int open_seekable(const char *file, const char **name)
{
	int fd = open_capture(file, name), copy;

	if (fd < 0 || lseek(fd, 0, SEEK_CUR) >= 0)
		return fd;
	copy = open_copy(*name);
	return swap_for_copy(fd, copy, copy < 0 ? STATUS_FAILURE : spool(fd, *name, copy));
}

static int copy_host(int fd, const char *name, const char *host, int copy, bool *was_merged)
{
	FILE *out = fdopen(dup(copy), "w");
	uint64_t at_ns = 0;
	int result;

	if (!out)
		return cannot_spool(name);
	result = hfk_extract_host(fd, name, host, &at_ns, out);
	*was_merged = result <= 0;
	if (result < 0)
		result = ferror(out) ? cannot_spool(name) : fail_in_library();
	else if (at_ns)
		notify("times count from the start of %s's own capture, which is %.3f s into %s",
		       host, (double)at_ns / 1e9, name);
	fclose(out);
	return *was_merged ? result : STATUS_OK;
}

int open_host(const char *file, const char *host, const char **name, bool *was_merged)
{
	int fd = open_seekable(file, name), copy, status;
	off_t start;

	if (fd < 0)
		return -1;
	start = lseek(fd, 0, SEEK_CUR);
	copy = open_copy(*name);
	status = copy < 0 ? STATUS_FAILURE : copy_host(fd, *name, host, copy, was_merged);
	if (status || *was_merged)
		return swap_for_copy(fd, copy, status);
	close(copy);
	lseek(fd, start, SEEK_SET);
	return fd;
}

int open_redacted(int fd, const char *name)
{
	int copy = open_copy(name);

	if (copy < 0 || (!hfk_redact(fd, name, copy) && !lseek(copy, 0, SEEK_SET)))
		return copy;
	fail_in_library();
	close(copy);
	return -1;
}

int fail_unmerged(const char *name)
{
	return fail("%s is no merged capture, so it has only one host; leave out --host", name);
}

static int read_with_profilers(const struct options *options, capture_handler handler, int fd,
			       const char *name)
{
	struct hfk_profiler_files *files = hfk_profiler_files_new();
	int fds[HFK_MAX_PROFILER_FILES], status = files ? STATUS_OK : fail_in_library();
	struct options joined = *options;
	const char *own_name;
	size_t count;

	for (count = 0; !status && count < options->with_count; count++) {
		fds[count] = (options->has_export_format ? open_seekable : open_capture)(
			options->with[count], &own_name);
		if (fds[count] < 0)
			status = STATUS_FAILURE;
		else if (hfk_profiler_files_add(files, fds[count], own_name))
			status = fail_in_library();
	}
	joined.reading.with = files;
	joined.job.with = files;
	status = status ?: handler(&joined, fd, name);
	while (count--)
		if (fds[count] >= 0)
			close(fds[count]);
	hfk_profiler_files_free(files);
	return status;
}

static int read_file(const struct options *options, capture_handler handler, bool rereads)
{
	bool was_merged = false;
	const char *name;
	int fd, status;

	if (options->host)
		fd = open_host(options->file, options->host, &name, &was_merged);
	else
		fd = (rereads || options->with_count ? open_seekable : open_capture)(options->file,
										     &name);
	if (fd < 0)
		return STATUS_FAILURE;
	if (options->host && !was_merged)
		status = fail_unmerged(name);
	else if (options->with_count)
		status = read_with_profilers(options, handler, fd, name);
	else
		status = handler(options, fd, name);
	close(fd);
	return status;
}

int read_capture(const struct options *options, capture_handler handler)
{
	return read_file(options, handler, false);
}

int reread_capture(const struct options *options, capture_handler handler)
{
	return read_file(options, handler, true);
}
