// SPDX-License-Identifier: GPL-2.0
/* Unwinds copies of this program's own stack, and names and prints the frames. */
#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>

#include "elf/code_map.h"
#include "elf/unwind.h"
#include "output/print.h"
#include "output/stacks.h"

#include "support/own_stack.h"

/* Above any real pid, so /proc knows nothing of them. */
#define GONE 5000000
#define GONE_CHILD 5000001
#define ID "00112233"
#define NEWLINE "\n"

static struct hfk_unwinder *unwinder;
static struct call_site sites[4];
static char folder[PATH_MAX], callbacks[PATH_MAX];
static void *library;

static void shell(const char *command)
{
	char line[3 * PATH_MAX];

	snprintf(line, sizeof(line), "cd '%s' && R='%s' && %s", folder, callbacks, command);
	assert_int_equal(system(line), 0);
}

static int setup(void **state)
{
	char program[PATH_MAX];

	assert_non_null(realpath("/proc/self/exe", program));
	snprintf(callbacks, sizeof(callbacks), "%s/callbacks", dirname(program));
	snprintf(folder, sizeof(folder), "%s/run.XXXXXX", callbacks);
	assert_non_null(mkdtemp(folder));
	record = calloc(1, UINT16_MAX);
	assert_true(hfk_can_unwind());
	unwinder = hfk_unwinder_new();
	return scene_setup(state);
}

static int teardown(void **state)
{
	if (library)
		dlclose(library);
	library = NULL;
	shell("rm -r \"$PWD\"");
	unsetenv("HFK_SYMBOL_PATH");
	hfk_unwinder_free(unwinder);
	free(record);
	return scene_teardown(state);
}

/* Through a copy of that build of callback.c, named lib.so. */
static void call_through(const char *build, int (*back)(void))
{
	int (*call_back)(int (*back)(void), struct call_site *sites);
	char text[PATH_MAX + 32];

	snprintf(text, sizeof(text), "cp \"$R/%s.so\" lib.so", build);
	shell(text);
	snprintf(text, sizeof(text), "%s/lib.so", folder);
	library = dlopen(text, RTLD_NOW);
	assert_non_null(library);
	call_back = dlsym(library, "call_back");
	call_back(back, sites);
}

/* Names this process's code as the rings would, but for a process that no longer exists. */
static void pretend_gone(void)
{
	struct hfk_code_map map = { 0 };
	size_t i;

	assert_int_equal(hfk_code_map_read(&map, getpid()), 0);
	for (i = 0; i < map.count; i++) {
		map.mappings[i]->mode = HFK_MAPPING_EXEC;
		map.mappings[i]->owner_pid = GONE;
		assert_int_equal(hfk_unwinder_note_mapping(unwinder, map.mappings[i]), 0);
	}
	hfk_code_map_clear(&map);
	record->tgid = GONE;
	record->header.tid = GONE;
}

static void tell(u8 type, u32 pid, u32 target_pid)
{
	struct hfk_task task = { .host_pid = pid, .host_tid = pid, .pid = pid, .tid = pid };
	struct hfk_task target = { .host_pid = target_pid, .host_tid = target_pid };
	struct hfk_event event = { .type = type, .time = 1, .task = &task, .target = &target };

	assert_int_equal(hfk_unwinder_note_event(unwinder, &event), 0);
}

/* Takes @stack, and leaves it in scene.json and scene.text. */
static void render(struct hfk_note *stack, size_t max_frames)
{
	struct hfk_symbols *symbols = hfk_symbols_new();
	struct hfk_json json = { 0 };
	const char *line;
	size_t size;
	FILE *out;

	json_object_put(scene.json);
	free(scene.text);
	scene.json = json_object_new_object();
	hfk_json_stack(&json, scene.json, "s", symbols, stack);
	assert_false(json.failed);
	out = open_memstream(&scene.text, &size);
	hfk_print_stack(out, symbols, stack, 4, max_frames);
	fclose(out);
	hfk_symbols_free(symbols);
	hfk_put(stack);
	for (line = scene.text; *line; line = strchr(line, '\n') + 1)
		assert_in_range(strcspn(line, "\n"), 5, HFK_COLUMNS);
}

static void render_text(const char *text, size_t max_frames)
{
	render(hfk_note_new(text, strlen(text)), max_frames);
}

static void unwind(void)
{
	render(hfk_unwind(unwinder, record, NULL), 100);
}

static const char *last(const char *key)
{
	return string_at("/s/%zu/%s", count_at("/s") - 1, key) ?: "";
}

static void assert_library_frames(size_t first)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(sites); i++) {
		assert_string_equal(string_at("/s/%zu/function", first + i),
				    i == 2 ? "gpu::forward(void*)" : sites[i].function);
		assert_non_null(strstr(string_at("/s/%zu/file", first + i), sites[i].file));
		assert_int_equal(number_at("/s/%zu/line", first + i), sites[i].line);
		assert_int_equal(true_at("/s/%zu/inlined", first + i), !i);
	}
	assert_string_equal(last("function"), "_start");
}

static void assert_nameless(const char *problem)
{
	assert_string_equal(string_at("/s/0/function"), "copy_stack");
	assert_string_equal(string_at("/s/1/problem"), problem);
	assert_null(json_at("/s/1/function"));
	assert_null(json_at("/s/1/line"));
	assert_says("? in lib.so+0x");
}

static void running_process(void **state)
{
	char row[80];

	call_through("plain", copy_stack);
	unwind();
	assert_string_equal(string_at("/s/0/function"), "copy_stack");
	assert_library_frames(1);
	snprintf(row, sizeof(row), "    gpu::forward at callback.c:%d\n", sites[2].line);
	assert_non_null(strstr(scene.text, row));
}

static void exited_process(void **state)
{
	call_through("plain", copy_stack);
	pretend_gone();
	unwind();
	assert_library_frames(1);
	tell(HFK_RECORD_EXIT, GONE, 0);
	unwind();
	assert_int_equal(count_at("/s"), 1);
	assert_string_equal(last("problem"), "no-unwind");
}

static void fork_and_exec(void **state)
{
	call_through("plain", copy_stack);
	pretend_gone();
	tell(HFK_RECORD_FORK, GONE, GONE_CHILD);
	tell(HFK_RECORD_EXIT, GONE, 0);
	record->tgid = GONE_CHILD;
	unwind();
	assert_library_frames(1);
	tell(HFK_RECORD_EXEC, GONE_CHILD, 0);
	unwind();
	assert_int_equal(count_at("/s"), 1);
}

static void chosen_process(void **state)
{
	struct hfk_task task = { .host_pid = GONE, .pid = getpid(), .tid = GONE };

	call_through("plain", copy_stack);
	assert_int_equal(hfk_unwinder_note_process(unwinder, getpid()), 0);
	record->tgid = GONE;
	render(hfk_unwind(unwinder, record, &task), 100);
	assert_library_frames(1);
}

static void on_signal(int number)
{
	copy_stack();
}

static int raise_signal(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	return raise(SIGUSR1);
}

static void signal_handler(void **state)
{
	size_t i = 0;

	call_through("plain", raise_signal);
	unwind();
	while (strcmp(string_at("/s/%zu/function", i) ?: "", "inlined") != 0)
		i++;
	assert_string_equal(string_at("/s/1/function"), "on_signal");
	assert_library_frames(i);
}

/* Its frame is found through a pointer that it has saved. */
static __attribute__((no_sanitize_address)) int realign_stack(void)
{
	char aligned[64] __attribute__((aligned(64)));
	char *varying = alloca(getpid() % 64 + 1);

	__asm__ volatile("" : : "r"(aligned), "r"(varying) : "memory");
	return copy_stack() + 1;
}

static void realigned_stack(void **state)
{
	call_through("plain", realign_stack);
	unwind();
	assert_library_frames(2);
}

static void rebuilt_or_removed_before_the_report(void **state)
{
	char search_path[3 * PATH_MAX];
	struct hfk_note *stack;

	call_through("plain", copy_stack);
	stack = hfk_unwind(unwinder, record, NULL);
	shell("mkdir old && mv lib.so old");
	render(hfk_get(stack), 100);
	assert_nameless("missing");
	assert_says("missing;");
	shell("cp \"$R/rebuilt.so\" lib.so");
	render(hfk_get(stack), 100);
	assert_nameless("mismatch");
	assert_says("another");
	assert_null(strstr(strstr(scene.text, "No names") + 1, "No names"));

	snprintf(search_path, sizeof(search_path), "%s/none:%s/old", folder, folder);
	setenv("HFK_SYMBOL_PATH", search_path, 1);
	render(stack, 100);
	assert_library_frames(1);
}

static void replaced_before_the_recorder_reads(void **state)
{
	static const char *const changes[] = { "sleep 0.02 && touch lib.so",
					       "rm lib.so && cp \"$R/rebuilt.so\" lib.so",
					       "rm lib.so && mkfifo lib.so",
					       "rm lib.so && mkdir lib.so" };
	size_t i;

	call_through("plain", copy_stack);
	for (i = 0; i < ARRAY_SIZE(changes); i++) {
		tell(HFK_RECORD_EXEC, GONE, 0);
		pretend_gone();
		shell(changes[i]);
		unwind();
		assert_nameless("unread");
		assert_int_equal(count_at("/s"), 3);
		/* From here on, only the inode tells. */
		record->header.time = UINT64_MAX / 2;
	}
}

static void separate_debug_file(void **state)
{
	char command[256];
	const char *id;

	call_through("stripped", copy_stack);
	unwind();
	assert_null(json_at("/s/1/function"));
	assert_null(json_at("/s/1/problem"));
	assert_string_equal(string_at("/s/2/function"), "gpu::forward(void*)");
	assert_says("call_back in lib.so+0x");

	id = string_at("/s/1/build_id");
	snprintf(command, sizeof(command),
		 "mkdir -p .build-id/%.2s && cp \"$R/plain.symbols\" .build-id/%.2s/%s.debug", id,
		 id, id + 2);
	shell(command);
	setenv("HFK_SYMBOL_PATH", folder, 1);
	unwind();
	assert_library_frames(1);
}

static void no_build_id(void **state)
{
	call_through("nameless", copy_stack);
	unwind();
	assert_nameless("no-build-id");
	assert_string_equal(last("function"), "_start");
}

static void no_unwind_table(void **state)
{
	call_through("tableless", copy_stack);
	unwind();
	assert_int_equal(count_at("/s"), 4);
	assert_string_equal(string_at("/s/2/function"), sites[1].function);
	assert_says("... no unwind table leads further");
}

static void short_copies(void **state)
{
	call_through("plain", copy_stack);
	record->user_size = 0;
	unwind();
	assert_string_equal(string_at("/s/0/function"), "copy_stack");
	assert_string_equal(last("problem"), "cut");
	record->register_count = 0;
	record->flags = HFK_STACK_CROWDED;
	unwind();
	assert_int_equal(count_at("/s"), 2);
	assert_says("raise --ring-size");
	record->user_size = UINT16_MAX;
	unwind();
	assert_int_equal(count_at("/s"), 1);
}

static void damaged_copies(void **state)
{
	const __u64 *words;
	u64 seed = 1;
	int round;

	call_through("plain", copy_stack);
	words = record->data + record->register_count;
	for (round = 0; round < 500; round++) {
		struct hfk_note *stack;

		record->data[next_random(&seed) % 256] =
			round % 2 ? next_random(&seed) : words[next_random(&seed) % 256];
		stack = hfk_unwind(unwinder, record, NULL);
		assert_non_null(strstr(stack->text, "test_stacks\n"));
		hfk_put(stack);
	}
}

static void kernel_frames(void **state)
{
	static const char lines[] = "on_return [hfkmod]\narch_rethook_trampoline\nshrink_node\n"
				    "evict [amdgpu]\n";

	memcpy(record->data, lines, sizeof(lines));
	record->kernel_size = sizeof(lines);
	record->header.size = sizeof(*record) + sizeof(lines);
	record->flags = HFK_STACK_KERNEL_CUT;
	unwind();
	assert_string_equal(scene.text, "    shrink_node [kernel]\n    evict [amdgpu]\n"
					"    ... the rest was not recorded\n");
	assert_true(true_at("/s/1/kernel"));
	assert_string_equal(string_at("/s/1/function"), "evict");
	assert_string_equal(string_at("/s/1/object"), "amdgpu");
	assert_null(json_at("/s/1/offset"));
}

static void few_frames(void **state)
{
	render_text("k a\nk b\nk c\nk d\nx - 1 [e]\nx - 2 [e]\nx - 3 [f]\nx - 4 [g]\n! cut\n", 4);
	assert_string_equal(scene.text,
			    "    a [kernel]\n    b [kernel]\n    ... 2 more frames\n"
			    "    ? in [e]+0x1\n    ... 1 more frame\n"
			    "    ? in [f]+0x3\n    ... 1 more frame\n"
			    "    No names: [e] was no ELF file that the recorder could read.\n"
			    "    No names: [f] was no ELF file that the recorder could read.\n");
	assert_int_equal(count_at("/s"), 9);
	render_text("x - 1 [e]\nx - 2 [e]\n", 2);
	assert_says("[e]+0x1\n    ... 1 more frame\n");
	render(NULL, 4);
	assert_null(json_at("/s"));
	assert_string_equal(scene.text, "");
}

static void untrusted_text(void **state)
{
	char text[PATH_MAX + 32];

	render_text("\nu\nu x\nu ../.. 1 a\nu 123 1 a\nu " ID " zz a\nu " ID " 1\nu " ID
		    " 1 " NEWLINE "u " ID " 11112222333344445 a\nz later\nk \033[2J\n! new",
		    9);
	assert_string_equal(scene.text, "    \\x1b[2J [kernel]\n    ... frames are missing\n");

	shell("mkfifo pipe && head -c 300 \"$R/plain.so\" >half");
	snprintf(text, sizeof(text), "u " ID " 1 %s/pipe", folder);
	render_text(text, 9);
	assert_string_equal(last("problem"), "missing");
	snprintf(text, sizeof(text), "u " ID " 1 %s/half", folder);
	render_text(text, 9);
	assert_string_equal(last("problem"), "mismatch");
	snprintf(text, sizeof(text), "k %01500d\nu " ID " 1 /%01500d", 1, 2);
	render_text(text, 9);
	assert_int_equal(count_at("/s"), 2);
}

static void overlong_stack(void **state)
{
	static struct hfk_stack_text text;
	int i;

	for (i = 0; i < HFK_MAX_NOTE; i++)
		hfk_stack_add_code(&text, NULL, i, "two\nlines");
	assert_in_range(text.length, HFK_MAX_NOTE - 40, HFK_MAX_NOTE - 1);
	render_text(text.s, 3);
	assert_string_equal(string_at("/s/0/object"), "two?lines");
	assert_string_equal(last("problem"), "cut");
}

static void a_sum_keeps_the_stack_with_most_of_the_time(void **state)
{
	static const char *const texts[] = { "k a\nk early\n", "k a\nk most\n", "k b\nk most\n" };
	static const int turns[] = { 0, 0, 0, 1, 2, -1, -1, -1, 1, 2, 1, 0 };
	struct hfk_paging sum = { 0 };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(turns); i++) {
		struct hfk_paging more = { .ns = MS(1) };

		if (turns[i] >= 0)
			more.stack = hfk_note_new(texts[turns[i]], HFK_MAX_NOTE);
		hfk_paging_add(&sum, &more);
		hfk_paging_drop(&more);
	}
	assert_non_null(strstr(sum.stack->text, "most"));
	hfk_paging_drop(&sum);
}

#define STACK_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
	static const struct CMUnitTest tests[] = {
		STACK_TEST(running_process),
		STACK_TEST(exited_process),
		STACK_TEST(fork_and_exec),
		STACK_TEST(chosen_process),
		STACK_TEST(signal_handler),
		STACK_TEST(realigned_stack),
		STACK_TEST(rebuilt_or_removed_before_the_report),
		STACK_TEST(replaced_before_the_recorder_reads),
		STACK_TEST(separate_debug_file),
		STACK_TEST(no_build_id),
		STACK_TEST(no_unwind_table),
		STACK_TEST(short_copies),
		STACK_TEST(damaged_copies),
		STACK_TEST(kernel_frames),
		STACK_TEST(few_frames),
		STACK_TEST(untrusted_text),
		STACK_TEST(overlong_stack),
		STACK_TEST(a_sum_keeps_the_stack_with_most_of_the_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
