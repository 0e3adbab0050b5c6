// SPDX-License-Identifier: GPL-2.0
/* The choice of remedies, their words, and the manual's list of them. */
#include <stdio.h>

#include "event/survey_facts.h"
#include "shared/causes.h"

#include "base/text.h"
#include "views/remedies/table.h"
#include "support/annotations.h"
#include "support/call_events.h"

#define NONE HFK_UNKNOWN
#define DEVICE 0x2a

/* The ids of the first finding of that cause, as "lock no-swap ". */
static const char *ids_for(const char *cause)
{
	static char ids[512];
	size_t finding = 0, i, used = 0;

	while (strcmp(string_at("/findings/%zu/cause", finding), cause) != 0)
		finding++;
	for (i = 0; i < count_at("/findings/%zu/remedies", finding); i++)
		used += snprintf(ids + used, sizeof(ids) - used, "%s ",
				 string_at("/findings/%zu/remedies/%zu/id", finding, i));
	return ids;
}

#define assert_advises(words) assert_true(contains(string_at("/findings/0/advice"), words))

static void runs_in(const char *cgroup, const char *limited, u64 max, bool was_reached)
{
	struct hfk_cgroup_memory memory = { { .max = max, .high = NONE }, 100 * MIB, was_reached };

	snprintf(scene.tasks[APP]->cgroup, HFK_CGROUP_SIZE, "%s", cgroup);
	snprintf(memory.limit.cgroup, HFK_CGROUP_SIZE, "%s", limited);
	assert_false(hfk_note_cgroup(&scene.capture, cgroup, &memory));
}

static void suffers(u8 cause, enum buffer buffer)
{
	faults_in(APP, 100, 150, cause, buffer);
	job(APP, 151, 1);
	report();
}

static void loads(const char *library)
{
	name_buffer(LIBRARY, library, HFK_MAPPING_FILE | HFK_MAPPING_EXEC);
	faults_in(APP, 0, 1, HFK_CAUSE_FILE_MAP, LIBRARY);
}

static void swap_under_a_limit_is_about_the_limit(void **state)
{
	runs_in("/pod/job", "/pod", 64 * MIB, true);
	suffers(HFK_CAUSE_SWAP_IN, ANON);
	assert_string_equal(ids_for("swap-in"), "raise-limit stream ");
	assert_string_equal(string_at("/findings/0/remedies/0/who"), "admin");
	assert_advises("`echo 128M >/sys/fs/cgroup/pod/memory.max`");
	assert_true(
		contains(string_at("/findings/0/summary"), "/pod had reached its memory limit"));
}

static void locking_states_its_condition_unless_there_is_no_limit(void **state)
{
	suffers(HFK_CAUSE_SWAP_IN, ANON);
	assert_advises("only if the job fits");
	new_scene();
	runs_in("/job", "/job", 900 * MIB, false);
	suffers(HFK_CAUSE_SWAP_IN, ANON);
	assert_advises("only if the job fits");
	new_scene();
	runs_in("/job", "", NONE, false);
	suffers(HFK_CAUSE_SWAP_IN, ANON);
	assert_string_equal(ids_for("swap-in"), "lock no-swap protect-memory ");
	assert_null(strstr(string_at("/findings/0/advice"), "only if"));
}

static void names_in_commands_are_quoted(void **state)
{
	runs_in("/a b'$(x)", "/a b'$(x)", 64 * MIB, true);
	suffers(HFK_CAUSE_SWAP_IN, ANON);
	assert_advises(">/sys/fs/cgroup'/a b'\\''$(x)'/memory.max`");
}

static void command_stays_on_one_line(void **state)
{
	runs_in("/job", "/job", 64 * MIB, true);
	suffers(HFK_CAUSE_SWAP_IN, ANON);
	show(REPORT_TEXT);
	assert_non_null(strstr(scene.text, "`echo 128M >/sys/fs/cgroup/job/memory.max`"));
	assert_says("Or, in the program: Keep less in memory");
}

static void damaged_facts_are_unknown(void **state)
{
	static const char *const values[] = { "", "1", "1 2 3", "x y z 1 /job", "1 2 3 1" };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(values); i++) {
		new_scene();
		strcpy(scene.tasks[APP]->cgroup, "/job");
		assert_false(hfk_capture_note(&scene.capture, "cgroup./job", values[i]));
		suffers(HFK_CAUSE_SWAP_IN, ANON);
		assert_advises("only if the job fits");
	}
}

static void neighbour_is_named_only_under_the_same_limit(void **state)
{
	static const char *const cgroups[] = { "/pod/sidecar", "/podium" };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cgroups); i++) {
		new_scene();
		runs_in("/pod/job", "/pod", 64 * MIB, true);
		snprintf(scene.tasks[OTHER]->cgroup, HFK_CGROUP_SIZE, "%s", cgroups[i]);
		faults_in(OTHER, 0, 20, HFK_CAUSE_FIRST_TOUCH, ANON)->faults = 10240;
		suffers(HFK_CAUSE_SWAP_IN, ANON);
		assert_int_equal(!!strstr(ids_for("swap-in"), "move-neighbour"), !i);
		assert_int_equal(!!strstr(string_at("/findings/0/summary"), "took 40 MiB"), !i);
	}
}

static void rocm_is_never_told_to_pin(void **state)
{
	loads("/usr/lib/libcuda.so.1");
	suffers(HFK_CAUSE_SWAP_IN, ANON);
	assert_string_equal(ids_for("swap-in"), "lock allocate-pinned no-swap protect-memory ");
	new_scene();
	loads("/opt/rocm/lib/libamdhip64.so.6");
	suffers(HFK_CAUSE_MIGRATION, ANON);
	assert_string_equal(ids_for("migration"),
			    "lock-in-place rocm-pinned no-proactive-compaction ");
}

static void each_side_of_a_fork_has_its_remedies(void **state)
{
	forks(APP, 0, CHILD);
	suffers(HFK_CAUSE_COPY_ON_WRITE, ANON);
	assert_string_equal(ids_for("copy-on-write"), "fork-first dont-fork ");
	new_scene();
	forks(APP, 0, CHILD);
	faults_in(CHILD, 1, 2, HFK_CAUSE_COPY_ON_WRITE, ANON);
	suffers(HFK_CAUSE_COPY_ON_WRITE, ANON);
	assert_string_equal(ids_for("copy-on-write"), "fork-first ");
	new_scene();
	forks(OTHER, 0, APP);
	suffers(HFK_CAUSE_COPY_ON_WRITE, ANON);
	assert_string_equal(ids_for("copy-on-write"), "spawn-workers write-elsewhere fork-first ");
	new_scene();
	name_buffer(ANON, "[stack]", HFK_MAPPING_WRITE);
	forks(APP, 0, CHILD);
	suffers(HFK_CAUSE_COPY_ON_WRITE, ANON);
	assert_string_equal(ids_for("copy-on-write"), "fork-first ");
}

static void holder_of_the_lock_decides(void **state)
{
	static const struct {
		enum actor holder;
		const char *name, *ids;
	} cases[] = {
		{ WORKER, "worker", "fewer-mappings " },
		{ UNWATCHED, "exporter", "stop-reading-maps " },
		{ KWORKER, "khugepaged", "slow-khugepaged " },
		{ KWORKER, "kworker/u8:1", "no-breakpoints " },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		new_scene();
		snprintf(scene.tasks[cases[i].holder]->comm, HFK_COMM_SIZE, "%s", cases[i].name);
		blocks(APP, 1, 9, cases[i].holder);
		calls(APP, 0.5, 9.5, HFK_CAUSE_MMAP_LOCK);
		job(APP, 10, 1);
		report();
		assert_string_equal(ids_for("mmap-lock"), cases[i].ids);
	}
}

static void file_system_decides(void **state)
{
	static const struct {
		struct hfk_file_system system;
		const char *ids;
	} cases[] = {
		{ { "ext4", "8:0", 128 }, "read-ahead cache-file raise-read-ahead " },
		{ { "ext4", "8:0", 16384 }, "read-ahead cache-file " },
		{ { "fuse.s3fs", "", NONE }, "read-whole read-ahead cache-file " },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		new_scene();
		scene.buffers[MODEL]->device = DEVICE;
		assert_false(hfk_note_file_system(&scene.capture, DEVICE, &cases[i].system));
		suffers(HFK_CAUSE_FILE_READ, MODEL);
		assert_string_equal(ids_for("file-read"), cases[i].ids);
	}
}

static void code_is_no_buffer(void **state)
{
	suffers(HFK_CAUSE_FILE_READ, LIBRARY);
	assert_string_equal(ids_for("file-read"), "cache-file ");
	new_scene();
	suffers(HFK_CAUSE_COPY_ON_WRITE, LIBRARY);
	assert_string_equal(ids_for("copy-on-write"), "fork-first ");
}

static void pytorch_gets_its_own_words(void **state)
{
	loads("/venv/torch/lib/libtorch_cpu.so");
	name_buffer(MODEL, "/data/model.pt", HFK_MAPPING_FILE);
	faults_in(APP, 100, 150, HFK_CAUSE_FILE_READ, MODEL)->via = HFK_VIA_READ;
	job(APP, 151, 1);
	report();
	assert_string_equal(ids_for("file-read"), "read-on-thread cache-file load-mapped ");
	new_scene();
	name_buffer(MODEL, "/dev/shm/torch_7_1_0 (deleted)", HFK_MAPPING_FILE | HFK_MAPPING_SHARED);
	suffers(HFK_CAUSE_FILE_MAP, MODEL);
	assert_string_equal(ids_for("file-map"), "pin-memory smaller-batches ");
	new_scene();
	loads("/venv/torch/lib/libtorch_cpu.so");
	suffers(HFK_CAUSE_COPY_ON_WRITE, ANON);
	assert_advises("persistent_workers=True");
}

static void address_is_the_last_name(void **state)
{
	suffers(HFK_CAUSE_SWAP_IN, ANON);
	assert_advises("the buffer at 0x");
	new_scene();
	faults(APP, 0, 50);
	call(51, 52, COPY, HFK_CALL_COPY);
	report();
	assert_advises("the buffer that is passed to cuMemcpyHtoD_v2");
	new_scene();
	begins_range(APP, 0, "load");
	suffers(HFK_CAUSE_SWAP_IN, ANON);
	assert_advises("the buffer that \"load\" uses");
}

static void copies_pinned_from(unsigned int node, u8 flags, const char *gpu_nodes)
{
	struct hfk_call_event *copy;

	new_scene();
	copy = call(0, 1, COPY, HFK_CALL_COPY);
	copy->memory = HFK_MEMORY_PINNED;
	copy->node_number = node + 1;
	copy->flags = flags;
	assert_false(gpu_nodes && hfk_capture_note(&scene.capture, HFK_FACT_GPU_NODES, gpu_nodes));
	report();
}

static void far_pinned_buffer_gets_a_note(void **state)
{
	copies_pinned_from(1, 0, "0");
	assert_true(true_at("/far_buffers/0/far_from_gpu"));
	assert_false(true_at("/far_buffers/0/far_from_thread"));
	assert_int_equal(number_at("/far_buffers/0/node"), 1);
	show(REPORT_TEXT);
	assert_says("`numactl --cpunodebind=0 --preferred=0`");
	copies_pinned_from(1, HFK_CALL_OTHER_NODE, "0 1");
	assert_false(true_at("/far_buffers/0/far_from_gpu"));
	assert_true(true_at("/far_buffers/0/far_from_thread"));
	copies_pinned_from(1, 0, "0 1");
	assert_int_equal(count_at("/far_buffers"), 0);
	copies_pinned_from(1, 0, NULL);
	assert_int_equal(count_at("/far_buffers"), 0);
}

/* The conditions are random, but for those that a cause always or never has. */
static void every_finding_has_a_remedy_and_none_can_kill(void **state)
{
	const struct hfk_remedy *remedy;
	u64 seed = 1;
	int round;

	for (round = 0; round < 100000; round++) {
		struct hfk_circumstances known = { next_random(&seed),
						   .cause = round % HFK_CAUSE_COUNT };

		if (round % 3) {
			known.conditions &= next_random(&seed);
			known.conditions &= next_random(&seed);
		}
		if (known.cause == HFK_CAUSE_FILE_READ)
			known.conditions &= ~HFK_IF(TTM);
		if (known.cause == HFK_CAUSE_MEMORY_LIMIT)
			known.conditions |= HFK_IF(AT_LIMIT);
		if (known.cause == HFK_CAUSE_SWAP_IN || known.cause == HFK_CAUSE_MEMORY_LIMIT ||
		    known.conditions & HFK_IF(REFAULT))
			known.conditions |= HFK_IF(EVICTED);
		remedy = hfk_next_remedy(&known, NULL);
		if (!remedy)
			fail_msg("none for %s with %#" PRIx64, hfk_cause_name(known.cause),
				 known.conditions);
		for (; remedy; remedy = hfk_next_remedy(&known, remedy))
			assert_false(known.conditions & HFK_IF(AT_LIMIT) &&
				     strstr(remedy->text, "{if-it-fits}"));
	}
}

static char *contents_of(const char *path)
{
	FILE *file = fopen(path, "re");
	char *text = NULL;
	size_t size = 0;

	assert_true(file && getdelim(&text, &size, '\0', file) > 0);
	fclose(file);
	return text;
}

static bool has_scenario(const char *scenarios, const char *id)
{
	char plain[64], in_torch[64];

	snprintf(plain, sizeof(plain), "remedy %s ", id);
	snprintf(in_torch, sizeof(in_torch), " %s:", id);
	return strstr(scenarios, plain) || strstr(scenarios, in_torch);
}

/* Its last table has a row for each remedy, in the same order. */
static void manual_agrees_with_the_table(void **state)
{
	char *manual = contents_of("Documentation/reference/causes.md");
	char *scenarios = contents_of("tests/guest/scenarios/remedies.sh");
	const char *at = strstr(manual, "| Remedy | For |");
	const struct hfk_remedy *remedy;
	size_t rows = 0;
	unsigned int cause;

	assert_non_null(at);
	for (remedy = hfk_remedies; remedy < hfk_remedies + hfk_remedy_count; remedy++) {
		struct hfk_long_text row = { "" };
		const char *joint = " ";

		hfk_append(&row, "\n| `%s` | %s |", remedy->id,
			   hfk_audience_name(remedy->audience));
		for (cause = 0; cause < HFK_CAUSE_COUNT && remedy->needs != HFK_IF(DEVICE_FAULT);
		     cause++) {
			if (!(remedy->causes & 1U << cause))
				continue;
			hfk_append(&row, "%s`%s`", joint, hfk_cause_name(cause));
			joint = ", ";
		}
		hfk_append(&row, "%s | %s |", remedy->needs == HFK_IF(DEVICE_FAULT) ? " Any" : "",
			   has_scenario(scenarios, remedy->id) ? "yes" : "**no**");
		if (!strstr(at, row.s))
			fail_msg("the manual lacks, in its place:%s", row.s);
		at = strstr(at, row.s) ?: at;
	}
	for (at = strstr(manual, "| Remedy | For |"); (at = strstr(at + 1, "\n| `"));)
		rows++;
	assert_int_equal(rows, hfk_remedy_count);
	free(manual);
	free(scenarios);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(swap_under_a_limit_is_about_the_limit),
		SCENE_TEST(locking_states_its_condition_unless_there_is_no_limit),
		SCENE_TEST(names_in_commands_are_quoted),
		SCENE_TEST(command_stays_on_one_line),
		SCENE_TEST(damaged_facts_are_unknown),
		SCENE_TEST(neighbour_is_named_only_under_the_same_limit),
		SCENE_TEST(rocm_is_never_told_to_pin),
		SCENE_TEST(each_side_of_a_fork_has_its_remedies),
		SCENE_TEST(holder_of_the_lock_decides),
		SCENE_TEST(file_system_decides),
		SCENE_TEST(code_is_no_buffer),
		SCENE_TEST(pytorch_gets_its_own_words),
		SCENE_TEST(address_is_the_last_name),
		SCENE_TEST(far_pinned_buffer_gets_a_note),
		cmocka_unit_test(every_finding_has_a_remedy_and_none_can_kill),
		cmocka_unit_test(manual_agrees_with_the_table),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
