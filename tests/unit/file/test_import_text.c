// SPDX-License-Identifier: GPL-2.0
/* ftrace's text in the forms in which it is printed, saved and damaged. */
#include <stdio.h>

#include "support/imported_files.h"

#define FENCE " driver=vgem timeline=unbound context=7 seqno=1"
#define INIT "             app-41      [000] .....    10.000100: dma_fence_init:" FENCE "\n"
#define SIGNAL "          <idle>-0       [001] d.h1.    10.002600: dma_fence_signaled:" FENCE "\n"
#define DESTROY "             app-41      [000] .....    10.003000: dma_fence_destroy:" FENCE "\n"
#define HEADER "# tracer: nop\n#\n# entries-in-buffer/entries-written: 3/3   #P:2\n#\n"
#define CLEAN (HEADER INIT SIGNAL DESTROY)

static void assert_whole(void)
{
	assert_int_equal(number_at("/capture/events"), 3);
	assert_int_equal(number_at("/capture/unreadable"), 0);
	assert_int_equal(number_at("/capture/lost"), 0);
	assert_false(true_at("/capture/truncated"));
	assert_int_equal(number_at("/rings/0/jobs"), 1);
	assert_ms(number_at("/rings/0/run_ns/max"), 2.5);
}

static void saved_forms_read_like_the_clean_one(void **state)
{
	static const char *const conversions[] = {
		"cat $IN",
		"sed 's/$/\\r/' $IN",
		"tr '\\n' '\\r' <$IN",
		"printf '\\357\\273\\277'; grep -v '^#' $IN",
		"printf '\\377\\376'; sed 's/$/\\r/' $IN | iconv -t UTF-16LE",
		"printf '\\376\\377'; iconv -t UTF-16BE $IN",
		/* Half a surrogate pair, and then characters that straddle the stream's buffers. */
		"printf '\\377\\376\\1\\330'; iconv -t UTF-16LE $IN",
		"{ yes '#\u20ac\u20ac\u20ac\u20ac\u20ac\u20ac\u20ac' | head -n 6000; cat $IN; } | iconv -f UTF-8 -t UTF-16",
		"echo 'root@gpu-1:/sys/kernel/tracing# cat trace'; cat $IN; printf 'root@gpu-1:~# '",
		"printf 'The trace, 12:30\\n===\\n\\n'; cat $IN",
		"sed 's/$/  \\t\\n/' $IN",
		"sed 's/^ *//' $IN",
		"GREP_COLORS=mt=01 grep --color=always -E 'fence|=|app|$' $IN",
		"printf '\\033]0;root@gpu-1\\007'; cat $IN",
		"head -c -1 $IN",
		"cat $IN; head -c 70000 /dev/zero",
		"printf 'version = 6\\nCPU 5 is empty\\ncpus=8\\n'; cat $IN",
		"sed 's/10\\./10,/' $IN",
		"gzip <$IN",
		"head -n 5 $IN | gzip; tail -n +6 $IN | gzip",
		"zstd -qc <$IN",
		"iconv -t UTF-16 $IN | gzip",
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(conversions); i++) {
		write_bytes(CLEAN, strlen(CLEAN));
		convert_with(conversions[i]);
		import_file();
		assert_whole();
	}
}

static void columns_of_each_printer(void **state)
{
	static const struct {
		const char *columns;
		const char *comm;
		u32 pid;
	} forms[] = {
		{ "   app-41    [003]    10.000100: ", "app", 41 },
		{ "   app-41    [003] d..1    10.000100: ", "app", 41 },
		{ "   app-41    [003] dN.2.    10.000100000: ", "app", 41 },
		{ "   app-41    (     40) [003] .....    10.000100: ", "app", 40 },
		{ "   app-41    (-------) [003] .....    10.000100: ", "app", 41 },
		{ "   app-41      3d..1.    10.000100: ", "app", 41 },
		{ "   app-41      3d..1. 10000100us+: ", "app", 41 },
		{ "gpu:              app-41    [003]    10.000100: ", "app", 41 },
		{ "   app-41    [003]    10.000100: (+17)   ", "app", 41 },
		{ "     app    41 [003]    10.000100000:   dma_fence:", "app", 41 },
		{ "     app    40/41 [003]    10.000100:   dma_fence:", "app", 40 },
		{ "     Web Content-41    [003] .....    10.000100: ", "Web Content", 41 },
		{ "  llvmpipe-1:cs0-41    [003] .....    10.000100: ", "llvmpipe-1:cs0", 41 },
		{ "      a-1 [2] b -41    [003] .....    10.000100: ", "a-1 [2] b ", 41 },
		{ "         # 1: ab-41    [003] .....    10.000100: ", "# 1: ab", 41 },
		{ "           <...>-41    [003] .....    10.000100: ", "[unknown]", 41 },
	};
	const struct imported_job *job;
	char text[512];
	size_t count, i;

	for (i = 0; i < ARRAY_SIZE(forms); i++) {
		snprintf(text, sizeof(text), "%sdma_fence_init: " FENCE "\n" SIGNAL,
			 forms[i].columns);
		write_bytes(text, strlen(text));
		job = imported_jobs(&count);
		assert_int_equal(count, 1);
		assert_string_equal(job->comm, forms[i].comm);
		assert_int_equal(job->pid, forms[i].pid);
		assert_ms(job->submit, 10000.1);
	}
}

static void markers_count_as_loss(void **state)
{
	import_text(INIT "CPU:1 [LOST 17 EVENTS]\n" SIGNAL "CPU:0 [4 EVENTS DROPPED]\n" DESTROY
			 "CPU:1 [LOST EVENTS]\n");
	assert_int_equal(number_at("/capture/lost"), 22);
	assert_int_equal(number_at("/capture/events"), 3);
	assert_int_equal(number_at("/capture/unreadable"), 0);
	assert_true(has_blind_spot("larger buffers"));

	import_text("# entries-in-buffer/entries-written: 3/503   #P:2\n" INIT
		    "##### CPU 1 buffer started ####\n" SIGNAL DESTROY);
	assert_int_equal(number_at("/capture/lost"), 500);
}

static void unreadable_lines_are_counted_and_the_first_is_shown(void **state)
{
	import_text(
		INIT
		"app-41 [000] 10.0\x01 what\n"
		" app-41 [000] .....    10.001000: dma_fence_signaled: context=7 seqno=x\n" SIGNAL);
	assert_int_equal(number_at("/capture/unreadable"), 2);
	assert_true(has_blind_spot(
		"2 of the file's entries could not be read. The first is line 2: app-41"));
	assert_int_equal(number_at("/rings/0/jobs"), 1);
	assert_false(true_at("/capture/truncated"));
	assert_false(read_view(REPORT_TEXT));
	assert_says("\\x01");
}

/* Only a cut inside the last number, or between lines where no header counts them, cannot show. */
static void any_cut_gives_what_came_before(void **state)
{
	size_t length;

	for (length = strlen(HEADER); length < strlen(CLEAN) - 1; length++) {
		import_bytes(CLEAN, length);
		assert_true(true_at("/capture/truncated"));
		assert_int_equal(number_at("/capture/unreadable"), 0);
		if (length >= strlen(HEADER INIT SIGNAL))
			assert_int_equal(number_at("/rings/0/jobs"), 1);
	}
	for (length = strlen(INIT SIGNAL) + 20; length < strlen(INIT SIGNAL DESTROY) - 1;
	     length++) {
		import_bytes(INIT SIGNAL DESTROY, length);
		assert_true(true_at("/capture/truncated"));
	}
}

static void cut_compression_is_truncation(void **state)
{
	static const char *const conversions[] = { "gzip <$IN | head -c -4",
						   "zstd -qc <$IN | head -c -2" };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(conversions); i++) {
		write_bytes(CLEAN, strlen(CLEAN));
		convert_with(conversions[i]);
		import_file();
		assert_true(true_at("/capture/truncated"));
		assert_int_equal(number_at("/rings/0/jobs"), 1);
	}
}

static void refusals_name_the_cause(void **state)
{
	static const char *const cases[][2] = {
		{ "sed 's/10\\.00/1000/' $IN", "not in units of time" },
		{ "printf 'PERFILE2h\\0\\0\\0'", "perf script" },
		{ "printf 'PK\\3\\4\\0'", "unzip" },
		{ "xz <$IN", "xzcat" },
		{ "tar -C /etc -c passwd | gzip", "tar archive" },
		{ "sed 's/\\[001/[9001/' $IN", "8,192 CPUs" },
		{ "cat $IN; head -c 70000 /dev/zero | tr '\\0' x", "line 8 of" },
		{ "yes | head -c 2000000", "first 1 MiB" },
		{ "cat /etc/passwd", "is not a .hfk capture, a trace.dat" },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		write_bytes(CLEAN, strlen(CLEAN));
		convert_with(cases[i][0]);
		assert_import_refused(cases[i][1]);
	}
}

static void no_paging_is_never_health(void **state)
{
	import_text(INIT "  app-41  [000] .....  19.0: dma_fence_signaled:" FENCE "\n");
	assert_int_equal(count_at("/slow"), 0);
	assert_true(has_blind_spot("'paging' was not recorded"));
	assert_false(read_view(REPORT_TEXT));
	assert_says("Paging was not recorded");
	assert_says("hfkread run");
	assert_says("vgem unbound");
	assert_silent_on("delayed none");
	assert_silent_on("not host paging");

	import_text("# tracer: nop\n#\n");
	assert_int_equal(number_at("/capture/events"), 0);
	assert_true(has_blind_spot("'paging' was not recorded"));
}

static void joined_traces_are_noticed(void **state)
{
	import_text(INIT SIGNAL "  app-41  [000] .....  5.0: dma_fence_init:" FENCE "\n");
	assert_true(has_blind_spot("Time runs backwards by up to 5,003 ms"));
}

static void assert_events(const char *text, const char *const expected[], size_t count)
{
	const char *from;
	size_t i;

	write_bytes(text, strlen(text));
	assert_false(read_view(EVENTS));
	for (from = scene.text, i = 0; i < count; i++) {
		assert_true(contains(from, expected[i]));
		from = strstr(from, expected[i]) + 1;
	}
}

static void scheduling_as_the_kernel_and_trace_cmd_print_it(void **state)
{
	static const char *const expected[] = { "block", "run", "wake", "a b", "preempt", "exit" };

	assert_events(
		" a b-41 [000] d..2. 1.0: sched_switch: prev_comm=a b prev_pid=41 prev_prio=120 prev_state=D ==> next_comm=c next_pid=42 next_prio=120\n"
		" c-42 [000] d..2. 1.1: sched_waking: comm=a b pid=41 prio=120 target_cpu=000\n"
		" c-42 [000] d..2. 1.2: sched_switch: prev_comm=c prev_pid=42 prev_prio=120 prev_state=R+ ==> next_comm=a b next_pid=41 next_prio=120\n"
		" a b-41 [000] d..2. 1.3: sched_switch: prev_comm=a b prev_pid=41 prev_prio=120 prev_state=Z ==> next_comm=swapper/0 next_pid=0 next_prio=120\n",
		expected, ARRAY_SIZE(expected));
	assert_events(" a b-41 [000] 1.0: sched_switch:   a b:41 [120] D ==> c:1:42 [120]\n"
		      " c:1-42 [000] 1.1: sched_wakeup:   a b:41 [120] success=1 CPU:000\n"
		      " c:1-42 [000] 1.2: sched_switch:   c:1:42 [120] R ==> a b:41 [120]\n"
		      " a b-41 [000] 1.3: sched_switch:   a b:41 [120] X ==> swapper/0:0 [120]\n",
		      expected, ARRAY_SIZE(expected));
}

static void new_threads_belong_to_their_process(void **state)
{
	static const char text[] =
		" sh-40 [000] ..... 9.0: sched_process_exec: filename=/usr/bin/app pid=40 old_pid=40\n"
		" app-40 [000] ..... 9.1: task_newtask: pid=41 comm=app clone_flags=3d0f00 oom_score_adj=0\n"
		" app-40 [000] ..... 9.2: sched_process_fork: comm=app pid=40 child_comm=app child_pid=41\n" INIT
			SIGNAL;
	size_t count;

	write_bytes(text, strlen(text));
	assert_int_equal(imported_jobs(&count)->pid, 40);
	assert_int_equal(count, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(saved_forms_read_like_the_clean_one),
		SCENE_TEST(columns_of_each_printer),
		SCENE_TEST(markers_count_as_loss),
		SCENE_TEST(unreadable_lines_are_counted_and_the_first_is_shown),
		SCENE_TEST(any_cut_gives_what_came_before),
		SCENE_TEST(cut_compression_is_truncation),
		SCENE_TEST(refusals_name_the_cause),
		SCENE_TEST(no_paging_is_never_health),
		SCENE_TEST(joined_traces_are_noticed),
		SCENE_TEST(scheduling_as_the_kernel_and_trace_cmd_print_it),
		SCENE_TEST(new_threads_belong_to_their_process),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
