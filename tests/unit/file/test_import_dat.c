// SPDX-License-Identifier: GPL-2.0
/* trace.dat: a small one is made here as version 6, and trace-cmd converts it to 7. */
#include <stdio.h>
#include <unistd.h>

#include "support/imported_files.h"

#define PAGE 4096
#define CPUS 2
#define PAGES_EACH 3
#define JOBS_PER_PAGE 20
#define JOBS (PAGES_EACH * JOBS_PER_PAGE)
#define RECORD_SIZE 40
#define PAGE_MISSED (1U << 31)
#define PAGE_HAS_COUNT (1U << 30)

enum id {
	INIT = 301,
	SIGNALED
};

struct recipe {
	bool is_big_endian;
	bool has_gpuvis_option;
	bool has_instance; /* which holds the signals */
	const char *clock;
	u64 missed; /* before the last page of signals */
	u32 symbol_bytes;
};

static struct recipe recipe;
static u8 file[16 * PAGE];
static size_t used;

static void put(u64 number, size_t size)
{
	size_t i;

	for (i = 0; i < size; i++)
		file[used++] = number >> 8 * (recipe.is_big_endian ? size - 1 - i : i);
}

static void put_string(const char *text)
{
	used += sprintf((char *)file + used, "%s", text) + 1;
}

static void put_sized(const char *text, size_t size_of_size)
{
	put(strlen(text), size_of_size);
	put_string(text);
	used--;
}

/* The fields are not in the kernel's order, since they must be found by name. */
static void put_format(const char *name, enum id id)
{
	char text[1024];

	snprintf(text, sizeof(text),
		 "name: %s\nID: %d\nformat:\n"
		 "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		 "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
		 "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
		 "\tfield:u64 seqno;\toffset:8;\tsize:8;\tsigned:0;\n"
		 "\tfield:unsigned int context;\toffset:16;\tsize:4;\tsigned:0;\n"
		 "\tfield:__data_loc char[] driver;\toffset:20;\tsize:4;\tsigned:1;\n"
		 "\tfield:char timeline[8];\toffset:24;\tsize:8;\tsigned:1;\n\n"
		 "print fmt: \"seqno=%%llu\", REC->seqno\n",
		 name, id);
	put_sized(text, 8);
}

/* Job n is submitted at n ms, and takes 250 us. */
static void put_page(enum id id, unsigned int page)
{
	u64 missed = id == SIGNALED && page == PAGES_EACH - 1 ? recipe.missed : 0;
	unsigned int first = page * JOBS_PER_PAGE + 1, i;
	size_t begin = used;

	put(AT(first + (id == SIGNALED ? 0.25 : 0)), 8);
	put(JOBS_PER_PAGE * (4 + RECORD_SIZE) | (missed ? PAGE_MISSED | PAGE_HAS_COUNT : 0), 8);
	for (i = 0; i < JOBS_PER_PAGE; i++) {
		u32 words = RECORD_SIZE / 4, delta = i ? MS(1) : 0;

		put(recipe.is_big_endian ? words << 27 | delta : delta << 5 | words, 4);
		put(id, 2);
		put(id == SIGNALED ? 0x08 : 0, 1);
		put(0, 1);
		put(id == SIGNALED ? 77 : 41, 4);
		put(first + i, 8);
		put(7, 4);
		put(8 << 16 | 32, 4);
		put_string("a ring!");
		put_string("someGPU");
	}
	put(missed, 8);
	used = begin + PAGE;
}

static void put_table(bool has_inits, bool has_signals)
{
	put_string("flyrecord");
	put(2 * PAGE, 8);
	put(has_inits ? PAGES_EACH * PAGE : 0, 8);
	put((2 + PAGES_EACH) * PAGE, 8);
	put(has_signals ? PAGES_EACH * PAGE : 0, 8);
	put_sized(recipe.clock ?: "[local] global counter", 8);
}

static void put_options(void)
{
	put_string("options  ");
	put(4, 2);
	put(0, 4);
	if (recipe.has_gpuvis_option) {
		put(8, 2);
		put_sized("41 41\n77 70\n", 4);
	}
	if (recipe.has_instance) {
		put(3, 2);
		put(8 + sizeof("gpu"), 4);
		put(2 * PAGE - 128, 8);
		put_string("gpu");
	}
	put(0, 2);
}

static void make_file(struct recipe wanted)
{
	unsigned int page;

	recipe = wanted;
	memset(file, 0, sizeof(file));
	used = 0;
	put_string("\x17\x08\x44tracing6");
	put(recipe.is_big_endian, 1);
	put(8, 1);
	put(PAGE, 4);
	put_string("header_page");
	put_sized("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
		  "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
		  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
		  "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n",
		  8);
	put_string("header_event");
	put_sized("#\n", 8);
	put(0, 4);
	put(1, 4);
	put_string("dma_fence");
	put(2, 4);
	put_format("dma_fence_init", INIT);
	put_format("dma_fence_signaled", SIGNALED);
	put(recipe.symbol_bytes, 4);
	used += recipe.symbol_bytes;
	put(0, 4);
	put_sized("41 my app\n", 8);
	put(CPUS, 4);
	put_options();
	put_table(true, !recipe.has_instance);
	used = 2 * PAGE - 128;
	put_table(false, true);
	used = 2 * PAGE;
	for (page = 0; page < CPUS * PAGES_EACH; page++)
		put_page(page < PAGES_EACH ? INIT : SIGNALED, page % PAGES_EACH);
	write_bytes(file, used);
}

static void convert_to_v7(const char *compression)
{
	char command[256];

	snprintf(
		command, sizeof(command),
		"f=$(mktemp); trace-cmd convert -i $IN -o $f --file-version 7 --compression %s >/dev/null 2>&1; cat $f; rm $f",
		compression);
	convert_with(command);
}

static size_t check_jobs(void)
{
	size_t count, i;
	const struct imported_job *jobs = imported_jobs(&count);

	for (i = 0; i < count; i++) {
		assert_int_equal(jobs[i].seqno, i + 1);
		assert_int_equal(jobs[i].submit, AT(i + 1));
		assert_int_equal(jobs[i].done, AT(i + 1.25));
		assert_string_equal(jobs[i].comm, "my app");
		assert_string_equal(jobs[i].ring, "a ring!");
	}
	return count;
}

static void assert_whole(void)
{
	import_file();
	assert_string_equal(string_at("/capture/source"), "trace.dat");
	assert_string_equal(string_at("/rings/0/driver"), "someGPU");
	assert_int_equal(number_at("/capture/events"), 2 * JOBS);
	assert_false(true_at("/capture/truncated"));
	assert_int_equal(check_jobs(), JOBS);
}

/* With many symbols a file is read from a copy, and with none in place. */
static void in_place_and_copied(void **state)
{
	unsigned int i;

	for (i = 0; i < 8; i++) {
		make_file((struct recipe){ .is_big_endian = i & 1,
					   .has_instance = i & 2,
					   .symbol_bytes = i & 4 ? 6200 : 0 });
		assert_whole();
	}
}

static void version_7_and_compressed_files(void **state)
{
	make_file((struct recipe){ 0 });
	convert_to_v7("none");
	assert_whole();
	convert_to_v7("zstd");
	assert_whole();
	make_file((struct recipe){ 0 });
	convert_with("gzip <$IN");
	assert_whole();
}

static void option_of_gpuvis_is_stepped_over(void **state)
{
	make_file((struct recipe){ .has_gpuvis_option = true });
	assert_whole();
}

static void missed_events_are_loss(void **state)
{
	make_file((struct recipe){ .missed = 123 });
	import_file();
	assert_int_equal(number_at("/capture/lost"), 123);
}

static void counting_clock_is_refused(void **state)
{
	make_file((struct recipe){ .clock = "local [x86-tsc] mono" });
	assert_import_refused("the clock 'x86-tsc', which is not in units of time");
	convert_to_v7("none");
	assert_import_refused("x86-tsc");
}

/* Returns the most jobs that any cut gave. */
static size_t cut_everywhere(size_t step)
{
	ssize_t whole = pread(scene.fd, file, sizeof(file), 0), length;
	size_t most = 0, count;

	for (length = strlen("...tracing"); length < whole; length += (ssize_t)step) {
		write_bytes(file, length);
		if (read_view(REPORT_JSON)) {
			assert_int_equal(most, 0);
			assert_true(contains(hfk_last_error(), "cut off before its first event"));
			continue;
		}
		assert_true(true_at("/capture/truncated"));
		count = check_jobs();
		assert_true(count >= most);
		most = count;
	}
	return most;
}

static void cut_file_gives_what_it_holds(void **state)
{
	make_file((struct recipe){ 0 });
	assert_int_equal(cut_everywhere(1499), JOBS - JOBS_PER_PAGE);
	make_file((struct recipe){ 0 });
	convert_to_v7("none");
	assert_in_range(cut_everywhere(1499), JOBS - JOBS_PER_PAGE, JOBS);
	make_file((struct recipe){ 0 });
	convert_to_v7("zstd");
	assert_int_equal(ftruncate(scene.fd, lseek(scene.fd, 0, SEEK_END) - 100), 0);
	assert_int_equal(check_jobs(), JOBS);
	cut_everywhere(499);
}

static void damaged_page_is_told(void **state)
{
	make_file((struct recipe){ 0 });
	file[used - PAGE + 10] = 0x7f;
	import_bytes(file, used);
	assert_true(has_blind_spot("1 damaged part"));
	assert_int_equal(check_jobs(), JOBS - JOBS_PER_PAGE);
}

/* Whatever libtracecmd does with it, the reader lives to give a result or a reason. */
static void damage_is_survived(void **state)
{
	u64 seed = 5;
	int round, i;

	for (round = 0; round < 40; round++) {
		make_file((struct recipe){ 0 });
		for (i = 0; i < 6; i++)
			file[12 + next_random(&seed) % (round % 2 ? 1500 : used - 12)] =
				next_random(&seed);
		write_bytes(file, used);
		if (read_view(REPORT_JSON))
			assert_true(contains(hfk_last_error(), "; "));
		else
			assert_in_range(number_at("/capture/watched_jobs"), 0, JOBS);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(in_place_and_copied),
		SCENE_TEST(version_7_and_compressed_files),
		SCENE_TEST(option_of_gpuvis_is_stepped_over),
		SCENE_TEST(missed_events_are_loss),
		SCENE_TEST(counting_clock_is_refused),
		SCENE_TEST(cut_file_gives_what_it_holds),
		SCENE_TEST(damaged_page_is_told),
		SCENE_TEST(damage_is_survived),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
