// SPDX-License-Identifier: GPL-2.0
/* The reading of cgroups' limits, in a made-up tree. */
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "record/counters/source.h"
#include "record/survey.h"

#include "support/scene.h"

#define CALM "low 0\nhigh 0\nmax 0\noom 0\n"

static char root[64];
static struct hfk_cgroup_memory memory;

static void put(const char *name, const char *text)
{
	FILE *file = fopen(hfk_path_text("%s/%s", root, name).s, "we");

	assert_true(file && fputs(text, file) >= 0 && !fclose(file));
}

static int set_up(void **state)
{
	strcpy(root, "/tmp/hfk-cgroups.XXXXXX");
	if (!mkdtemp(root) || mkdir(hfk_path_text("%s/pod", root).s, 0700) ||
	    mkdir(hfk_path_text("%s/pod/job", root).s, 0700))
		return -1;
	put("cgroup.controllers", "cpu memory\n");
	put("pod/job/memory.max", "max\n");
	put("pod/job/memory.current", "100\n");
	put("pod/job/memory.swap.current", "20\n");
	return 0;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

static int tear_down(void **state)
{
	return nftw(root, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

static void lowest_limit_counts_until_one_is_reached(void **state)
{
	assert_true(hfk_read_cgroup_memory(root, "/pod/job", &memory));
	assert_int_equal(hfk_lower_limit(&memory.limit), HFK_UNKNOWN);
	assert_int_equal(memory.bytes, 120);

	put("pod/job/memory.high", "500\n");
	put("pod/job/memory.events.local", CALM);
	put("pod/memory.max", "900\n");
	put("pod/memory.current", "880\n");
	put("pod/memory.events.local", CALM);
	assert_true(hfk_read_cgroup_memory(root, "/pod/job", &memory));
	assert_string_equal(memory.limit.cgroup, "/pod/job");
	assert_false(memory.was_reached);

	put("pod/memory.events.local", "low 0\nhigh 0\nmax 10\noom 0\n");
	assert_true(hfk_read_cgroup_memory(root, "/pod/job", &memory));
	assert_string_equal(memory.limit.cgroup, "/pod");
	assert_true(memory.was_reached && memory.limit.max == 900 && memory.bytes == 880);
}

/* "No limit" would let a remedy drop its warning. */
static void what_cannot_be_read_is_unknown(void **state)
{
	assert_false(hfk_read_cgroup_memory(root, "/pod/gone", &memory));
	assert_false(hfk_read_cgroup_memory(root, ".../job", &memory));
	assert_false(hfk_read_cgroup_memory(root, "", &memory));
	put("cgroup.controllers", "cpu\n");
	assert_false(hfk_read_cgroup_memory(root, "/pod/job", &memory));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(lowest_limit_counts_until_one_is_reached, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(what_cannot_be_read_is_unknown, set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
