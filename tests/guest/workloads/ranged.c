// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: ranged [TRACE_MARKER]
 * Submits jobs in and between ranges, and prints for each the name that it should get. On the
 * way to the first it computes in three places, and prints the CPU time of each.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include <hfk/hfk.h>

#include "common/call_site.h"
#include "common/gpu.h"

#define ROUNDS 500000
#define ODD_NAME "<b>\"=\x1b[1m\xff|x"

static OWN_FRAME void convert_pixels(void)
{
	for (int i = 0; i < ROUNDS; i++)
		asm volatile("");
}

static OWN_FRAME void sort_triangles(void)
{
	for (int i = ROUNDS; i > 0; i--)
		asm volatile("");
}

static int zeroes;
static struct buffer warm;

static void read_zeroes(void)
{
	REQUIRE(read(zeroes, warm.bytes, warm.size) == (ssize_t)warm.size);
}

/*
 * A guest's CPU clock runs on while the host stops it, and no sample is taken then. So the least
 * that was really computed is as many rounds as there were, each as long as their lower quartile.
 */
static void compute(const char *name, void (*work)(void), unsigned int ms)
{
	uint64_t begin = cpu_ns(), now = begin, sorted[4096], least = 0, before;
	size_t rounds = 0, i;

	while (least < ms * MS && rounds < ARRAY_SIZE(sorted)) {
		before = now;
		work();
		now = cpu_ns();
		for (i = rounds++; i && sorted[i - 1] > now - before; i--)
			sorted[i] = sorted[i - 1];
		sorted[i] = now - before;
		least = rounds < 8 ? 0 : rounds * sorted[rounds / 4];
	}
	printf("\"%s_ns\": %" PRIu64 ", \"%s_least_ns\": %" PRIu64 ", ", name, now - begin, name,
	       least);
}

/* With a fault before it, so that the report lists it. @range is JSON. */
static void submit(const char *range, bool computes)
{
	struct buffer buffer = map_anonymous(computes ? 4 * MIB : 4096);

	touch(&buffer);
	putchar('{');
	if (computes) {
		compute("convert", convert_pixels, 180);
		compute("sort", sort_triangles, 60);
		compute("read", read_zeroes, 100);
	}
	run_job();
	printf("\"range\": %s}\n", range);
}

/* What follows the text is no NUL. */
static void mark(int fd, const char *text)
{
	char padded[64];

	snprintf(padded, sizeof(padded), "%sxyz", text);
	REQUIRE(write(fd, padded, strlen(text)) > 0);
}

static void use_marker(const char *path)
{
	int marker = open(path, O_WRONLY | O_CLOEXEC);
	int elsewhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	REQUIRE(marker >= 0 && elsewhere >= 0);
	mark(marker, "B|1|frame 1\n");
	mark(marker, "Every other text");
	mark(marker, "C|1|counter|5");
	mark(elsewhere, "B|1|decoy");
	mark(marker, "B|1|draw");
	submit("\"frame 1 > draw\"", false);
	mark(marker, "E|1");
	submit("\"frame 1\"", false);
	mark(marker, "E");
	submit("null", false);

	/* A page that is not there, which recording must not bring in. */
	mark(marker, "B|1|given up");
	REQUIRE(write(marker, map_anonymous(4096).bytes, 3));
	submit("null", false);
}

int main(int argc, char **argv)
{
	zeroes = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	warm = make_buffer("warm", 64 << 10);
	open_vgem();
	run_job();

	hfk_range("step 1");
	hfk_range("upload");
	submit("\"step 1 > upload\"", true);
	hfk_range(NULL);
	hfk_range(NULL);
	submit("null", false);
	hfk_range(ODD_NAME);
	submit("\"<b>\\\"=\\u001b[1m\\\\xff|x\"", false);
	hfk_range(NULL);
	if (argc > 1)
		use_marker(argv[1]);
	return 0;
}
