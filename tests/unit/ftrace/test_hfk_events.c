// SPDX-License-Identifier: GPL-2.0
/* hfkmod's own trace events, as a tracer has saved them. */
#include <stdio.h>
#include <traceevent/event-parse.h>

#include "ftrace/binary.h"
#include "support/scene.h"

#define APP_TID 412
#define HELPER_TID 413
#define WORKER_TID 60

#define SPAN "ns=%.0f slept=%d tgid=%d owner=412 ioctl=%#x missed=%d"
#define BUFFER \
	"start=0x7f0000000000 end=0x7f0000100000 offset=0x0 inode=0 device=0x0 mode=0x3 name="
#define FENCE "driver=vgem timeline=unbound context=9 seqno=1"

static struct {
	char text[8192];
	u32 ioctl; /* these two go into the events that follow */
	int missed;
} trace;

static int setup(void **state)
{
	memset(&trace, 0, sizeof(trace));
	return scene_setup(state);
}

static __printf(3, 4) void line(int tid, double at, const char *format, ...)
{
	char *end = strchr(trace.text, '\0');
	va_list arguments;

	end += sprintf(end, "%s-%d [000] d..1. %.9f: ", tid == WORKER_TID ? "kworker/u4:1" : "app",
		       tid, AT(at) / 1e9);
	va_start(arguments, format);
	end += vsprintf(end, format, arguments);
	va_end(arguments);
	*end = '\n';
}

/* @first is the event's name and what comes before the fields that all have. */
static void timed(int tid, double begin, double end, const char *first, const char *rest)
{
	line(tid, end, "%s " SPAN " %s", first, (end - begin) * 1e6, end - begin >= 1,
	     tid == WORKER_TID ? tid : APP_TID, trace.ioctl, trace.missed, rest);
}

static void swap_in(int tid, double begin, double end, const char *via)
{
	char first[64];

	sprintf(first, "hfk_fault: cause=swap-in via=%s", via);
	timed(tid, begin, end, first,
	      "address=0x7f0000001234 length=4096 write=0 faults=1 major=1 retry=0 again=0 " BUFFER
	      "[anon]");
}

static void switches(double at, int from, const char *state, int to)
{
	line(from, at,
	     "sched_switch: prev_comm=app prev_pid=%d prev_prio=120 prev_state=%s ==> next_comm=app next_pid=%d next_prio=120",
	     from, state, to);
}

static void report_with_job(double at)
{
	line(APP_TID, at, "dma_fence_init: " FENCE);
	line(APP_TID, at + 1, "dma_fence_signaled: " FENCE);
	write_bytes(trace.text, strlen(trace.text));
	assert_int_equal(read_view(REPORT_JSON), 0);
}

static void charges_the_submitter_and_not_its_sibling(void **state)
{
	swap_in(APP_TID, 10, 30, "cpu");
	swap_in(HELPER_TID, 10, 35, "cpu");
	report_with_job(40);
	assert_ms(charged_by(1, "staging"), 20);
	assert_ms(number_at("/capture/uncharged_ns"), 25);
	assert_string_equal(string_at("/stalls/0/causes/0/cause"), "swap-in");
	assert_string_equal(string_at("/stalls/0/causes/0/via"), "cpu");
	assert_string_equal(string_at("/stalls/0/causes/0/mapping"), "[anon]");
	assert_string_equal(string_at("/stalls/0/causes/0/address"), "0x7f0000001000");
	assert_int_equal(number_at("/stalls/0/causes/0/faults"), 1);
	assert_int_equal(number_at("/unproven/0/pid"), APP_TID);
}

static void counts_a_retried_fault_once_and_keeps_its_path_whole(void **state)
{
	const char *first = "hfk_fault: cause=file-read via=cpu";

	timed(APP_TID, 10, 30, first,
	      "address=0x7f0000000000 length=4096 write=0 faults=0 major=0 retry=1 again=0 " BUFFER
	      "/runs/a lr=0.1 ns=5/w");
	timed(APP_TID, 30.5, 31, first,
	      "address=0x7f0000000000 length=4096 write=0 faults=1 major=1 retry=0 again=1 " BUFFER
	      "/runs/a lr=0.1 ns=5/w");
	report_with_job(40);
	assert_ms(charged(1), 20.5);
	assert_int_equal(number_at("/stalls/0/causes/0/faults"), 1);
	assert_string_equal(string_at("/stalls/0/causes/0/mapping"), "/runs/a lr=0.1 ns=5/w");
}

static void takes_faults_out_of_their_pin(void **state)
{
	trace.ioctl = IOCTL_SUBMIT;
	line(APP_TID, 5, "sys_enter_ioctl: fd: 0x3, cmd: %#x, arg: 0x1000", IOCTL_SUBMIT);
	swap_in(APP_TID, 12, 30, "hmm");
	timed(APP_TID, 10, 35, "hfk_pin: via=hmm",
	      "address=0x7f0000000000 length=1048576 result=-16 " BUFFER "[anon]");
	report_with_job(40);
	assert_ms(charged_by(1, "submit"), 25);
	assert_in_range(number_at("/stalls/0/causes/0/ns"), MS(18), MS(18.02));
	assert_string_equal(string_at("/stalls/0/causes/1/cause"), "pinning");
	assert_string_equal(string_at("/stalls/0/causes/1/via"), "hmm");
	assert_false(has_blind_spot("sys_enter_ioctl"));
}

static void names_the_limit(void **state)
{
	timed(APP_TID, 11, 29, "hfk_pressure: cause=memory-limit",
	      "order=0 failed=0 max=6291456 high=18446744073709551615 cgroup=/jobs/7");
	swap_in(APP_TID, 10, 30, "cpu");
	report_with_job(40);
	assert_ms(charged(1), 20);
	assert_ms(number_at("/stalls/0/causes/0/ns"), 18);
	assert_string_equal(string_at("/stalls/0/causes/0/limit/cgroup"), "/jobs/7");
	assert_int_equal(number_at("/stalls/0/causes/0/limit/max"), 6 << 20);
	assert_null(json_at("/stalls/0/causes/0/limit/high"));
}

static void leaves_out_a_quick_invalidation(void **state)
{
	const char *range = "address=0x7f0000000000 length=4096";

	timed(APP_TID, 5, 5.05, "hfk_invalidation: reason=protection", range);
	timed(APP_TID, 10, 30, "hfk_invalidation: reason=unmap", range);
	report_with_job(40);
	assert_ms(charged(1), 20);
	assert_string_equal(string_at("/stalls/0/causes/0/cause"), "invalidation");
	assert_string_equal(string_at("/stalls/0/causes/0/reason"), "unmap");
}

/* By ftrace's clock, the sleep begins 0.1 ms before the fault that it is in. */
static void allows_for_drift_between_the_clocks(void **state)
{
	switches(9.9, APP_TID, "D", 0);
	line(0, 1009.8, "sched_waking: comm=app pid=%d prio=120 target_cpu=000", APP_TID);
	switches(1009.9, 0, "R", APP_TID);
	swap_in(APP_TID, 10, 1010, "cpu");
	report_with_job(1011);
	assert_ms(charged(1), 1000);
}

static void owns_up_to_what_it_lacks(void **state)
{
	swap_in(WORKER_TID, 10, 30, "hmm");
	trace.missed = 3;
	trace.ioctl = IOCTL_SUBMIT;
	swap_in(HELPER_TID, 31, 32, "cpu");
	report_with_job(40);
	assert_int_equal(count_at("/stalls"), 0);
	assert_int_equal(number_at("/capture/lost"), 3);
	assert_true(has_blind_spot("3 faults or calls went untimed"));
	assert_true(has_blind_spot("inside a submit reads as staging"));
	assert_true(has_blind_spot("Kernel workers spent 20 ms"));
	assert_true(has_blind_spot(
		"no hfk_pin or hfk_invalidation or hfk_pressure or hfk_faultless event"));
}

static void says_that_faults_were_not_recorded(void **state)
{
	timed(APP_TID, 10, 10.1, "hfk_pin: via=pin",
	      "address=0x1000 length=4096 result=-14 start=0x0 end=0x0 offset=0x0 inode=0 device=0x0 mode=0x0 name=");
	report_with_job(40);
	assert_true(has_blind_spot("Page faults went unseen"));
	assert_ms(number_at("/capture/charged_ns"), 0.1);
}

static void does_not_guess_at_an_unknown_cause(void **state)
{
	timed(APP_TID, 10, 30, "hfk_pressure: cause=0x63", "order=0 failed=0 max=0 high=0 cgroup=");
	timed(APP_TID, 30, 35, "hfk_pressure: cause=novel",
	      "order=0 failed=0 max=0 high=0 cgroup=");
	timed(APP_TID, 35, 38, "hfk_pressure: cause=11", "order=0 failed=0 max=0 high=0 cgroup=");
	report_with_job(40);
	assert_ms(charged(1), 3);
	assert_string_equal(string_at("/stalls/0/causes/0/cause"), "reclaim");
	assert_true(has_blind_spot("could not be read"));
}

struct fault_record {
	u64 common_pid, name, major, faults, via, cause, ns, tgid, owner, ioctl, slept, missed;
	u64 address, length, start, end, offset, inode, device, mode;
	char text[16];
};

/* The fields are not in the module's order, since only their names may count. */
static struct tep_event *describe_fault(struct tep_handle *tep)
{
	char names[] =
		"major faults via cause ns tgid owner ioctl slept missed address length start end offset inode device mode";
	char format[2048] = "name: hfk_fault\nID: 7\nformat:\n"
			    "\tfield:int common_pid;\toffset:0;\tsize:4;\tsigned:1;\n\n"
			    "\tfield:__data_loc char[] name;\toffset:8;\tsize:4;\tsigned:0;\n";
	size_t offset = offsetof(struct fault_record, major);
	const char *name;

	for (name = strtok(names, " "); name; name = strtok(NULL, " "), offset += sizeof(u64))
		sprintf(strchr(format, '\0'), "\tfield:u64 %s;\toffset:%zu;\tsize:8;\tsigned:0;\n",
			name, offset);
	sprintf(strchr(format, '\0'), "\nprint fmt: \"\"\n");
	assert_int_equal(tep_parse_event(tep, format, strlen(format), "hfk"), 0);
	return tep_find_event(tep, 7);
}

static void reads_a_record(void **state)
{
	const struct fault_record record = {
		.common_pid = HELPER_TID,
		.name = sizeof(record.text) << 16 | offsetof(struct fault_record, text),
		.faults = 1,
		.via = HFK_VIA_PIN,
		.cause = HFK_CAUSE_HUGE_PAGE,
		.ns = MS(2),
		.tgid = APP_TID,
		.owner = 77,
		.ioctl = IOCTL_SUBMIT,
		.address = 0x212345,
		.length = 0x200000,
		.start = 0x200000,
		.end = 0x600000,
		.mode = HFK_MAPPING_FILE,
		.text = "/data/weights",
	};
	struct hfk_translator *translator = hfk_translator_new(NULL);
	struct hfk_trace_event traced = { .time = AT(10) };
	struct tep_handle *tep = tep_alloc();
	struct hfk_trace_layout layout;
	struct hfk_event event;

	assert_true(hfk_trace_bind(&layout, describe_fault(tep)));
	hfk_trace_decode(&layout, &record, sizeof(record), &traced);
	assert_int_equal(hfk_translate(translator, &traced), 0);
	assert_true(hfk_translator_next(translator, &event));
	assert_int_equal(event.task->pid, APP_TID);
	assert_int_equal(event.paging.cause, HFK_CAUSE_HUGE_PAGE);
	assert_int_equal(event.paging.via, HFK_VIA_PIN);
	assert_int_equal(event.paging.begin, AT(8));
	assert_int_equal(event.paging.address, 0x200000);
	assert_int_equal(event.paging.ioctl, IOCTL_SUBMIT);
	assert_int_equal(event.paging.mapping->owner_pid, 77);
	assert_int_equal(event.paging.mapping->mode, HFK_MAPPING_FILE);
	assert_string_equal(event.paging.mapping->name, "/data/weights");
	assert_false(hfk_translator_next(translator, &event));

	hfk_trace_decode(&layout, &record, offsetof(struct fault_record, text), &traced);
	assert_int_equal(hfk_translate(translator, &traced), 1);
	hfk_translator_free(translator);
	tep_free(tep);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, setup, scene_teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(charges_the_submitter_and_not_its_sibling),
		TEST(counts_a_retried_fault_once_and_keeps_its_path_whole),
		TEST(takes_faults_out_of_their_pin),
		TEST(names_the_limit),
		TEST(leaves_out_a_quick_invalidation),
		TEST(allows_for_drift_between_the_clocks),
		TEST(owns_up_to_what_it_lacks),
		TEST(says_that_faults_were_not_recorded),
		TEST(does_not_guess_at_an_unknown_cause),
		TEST(reads_a_record),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
