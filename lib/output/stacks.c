// SPDX-License-Identifier: LGPL-2.1
#include <inttypes.h>
#include <string.h>

#include "output/print.h"
#include "output/stacks.h"

#define MAX_PROBLEMS 8
#define LEAST_NAME_WIDTH 24

/* Goes through a stack's frames, those that were inlined too. */
struct frame {
	struct hfk_symbols *symbols;
	const char *cursor;
	struct hfk_stack_line line;
	const struct hfk_resolution *resolution; /* NULL for the kernel and for a gap */
	size_t index;
	bool failed;
};

struct sentence {
	const char *key;
	const char *text;
};

static const struct sentence problem_sentences[] = {
	{ HFK_PROBLEM_MISSING, "is missing; set HFK_SYMBOL_PATH to a folder that has it." },
	{ HFK_PROBLEM_MISMATCH,
	  "has another build id than when it was recorded; set HFK_SYMBOL_PATH to a folder that has the old file." },
	{ HFK_PROBLEM_NO_BUILD_ID, "has no build id; link it with -Wl,--build-id." },
	{ HFK_PROBLEM_UNREAD, "was no ELF file that the recorder could read." },
	{ HFK_PROBLEM_NO_LIBDW, "cannot be read by an hfk that was built without libdw." },
	{ NULL, "" },
};

static const struct sentence gap_sentences[] = {
	{ HFK_GAP_CUT, "the rest was not recorded" },
	{ HFK_GAP_RING_FULL, "the ring had no room for the rest; raise --ring-size" },
	{ HFK_GAP_NO_UNWIND, "no unwind table leads further" },
	{ NULL, "frames are missing" },
};

static const char *sentence_for(const struct sentence *sentences, const char *key)
{
	while (sentences->key && strcmp(sentences->key, key) != 0)
		sentences++;
	return sentences->text;
}

static bool next_frame(struct frame *frame)
{
	if (frame->resolution && ++frame->index < frame->resolution->count)
		return true;
	frame->resolution = NULL;
	frame->index = 0;
	if (!hfk_stack_next_line(&frame->cursor, &frame->line))
		return false;
	if (frame->line.kind == HFK_LINE_KERNEL || frame->line.kind == HFK_LINE_GAP)
		return true;
	frame->resolution = hfk_resolve(frame->symbols, &frame->line);
	frame->failed = !frame->resolution;
	return !frame->failed;
}

/* Splits "symbol [module]" in place, and returns the module or NULL. */
static const char *take_module(char *name)
{
	char *module = strstr(name, " [");

	if (!module)
		return NULL;
	*module = '\0';
	module += strlen(" [");
	module[strcspn(module, "]")] = '\0';
	return module;
}

/* A C++ function's parameters take the room that its name needs. */
static void drop_parameters(char *name)
{
	char *at = strrchr(name, ')');
	size_t depth = 0;

	if (!at || strpbrk(at, ":>}"))
		return;
	for (; at > name; at--) {
		depth += (*at == ')') - (*at == '(');
		if (!depth) {
			*at = '\0';
			return;
		}
	}
}

static void print_row(FILE *out, int indent, const char *name, const char *place)
{
	size_t width = max_u64(sub_sat(HFK_COLUMNS, indent + 1), 2 * LEAST_NAME_WIDTH);
	struct hfk_long_text right = hfk_fitted(place, width - LEAST_NAME_WIDTH);

	fprintf(out, "%*s%s %s\n", indent, "", hfk_fitted(name, width - strlen(right.s)).s,
		right.s);
}

static void print_frame(FILE *out, int indent, struct frame *frame)
{
	const char *object = basename(frame->line.name);
	char name[HFK_PATH_SIZE], place[HFK_PATH_SIZE + 32];
	const struct hfk_source_function *function;

	if (!frame->resolution) {
		snprintf(place, sizeof(place), "[%s]", take_module(frame->line.name) ?: "kernel");
		print_row(out, indent, frame->line.name, place);
		return;
	}
	function = &frame->resolution->functions[frame->index];
	snprintf(name, sizeof(name), "%s", function->name ?: "?");
	drop_parameters(name);
	if (function->file)
		snprintf(place, sizeof(place), "at %s:%u", basename(function->file),
			 function->line);
	else
		snprintf(place, sizeof(place), "in %s+0x%" PRIx64, object, frame->line.offset);
	print_row(out, indent, name, place);
}

static void print_left_out(FILE *out, int indent, size_t *count)
{
	if (*count)
		fprintf(out, "%*s... %s more frame%s\n", indent, "", hfk_format_count(*count).s,
			hfk_plural(*count));
	*count = 0;
}

static size_t count_user_frames(struct frame frame)
{
	size_t count = 0;

	while (next_frame(&frame))
		count += !!frame.resolution;
	return count;
}

void hfk_print_no_names(FILE *out, int indent, const char *path, const char *problem)
{
	hfk_print_wrapped(
		out, indent, indent + 2, "No names: %s %s",
		hfk_fitted(path, max_u64(sub_sat(HFK_COLUMNS, indent + 2), LEAST_NAME_WIDTH)).s,
		sentence_for(problem_sentences, problem));
}

/* Of the first @shown user frames, once for each file. */
static void print_problems(FILE *out, int indent, struct frame frame, size_t shown)
{
	u64 said[MAX_PROBLEMS];
	size_t count = 0, i;

	while (shown && count < ARRAY_SIZE(said) && next_frame(&frame)) {
		shown -= !!frame.resolution;
		if (!frame.resolution || !frame.resolution->problem)
			continue;
		said[count] = hfk_hash_string(0, frame.line.name);
		for (i = 0; said[i] != said[count]; i++)
			continue;
		if (i < count)
			continue;
		count++;
		hfk_print_no_names(out, indent, frame.line.name, frame.resolution->problem);
	}
}

/* Whether this frame and the one before are in one file, and neither has a name. */
static bool continues_nameless(const struct frame *frame, u64 *file_before)
{
	bool nameless = frame->resolution && !frame->resolution->functions[frame->index].name;
	u64 before = *file_before;

	*file_before = nameless ? hfk_hash_string(0, frame->line.name) : 0;
	return nameless && *file_before == before;
}

void hfk_print_stack(FILE *out, struct hfk_symbols *symbols, const struct hfk_note *stack,
		     int indent, size_t max_frames)
{
	const struct frame start = { .symbols = symbols, .cursor = stack ? stack->text : "" };
	size_t user_frames = count_user_frames(start);
	size_t for_kernel = max_frames - min_u64(user_frames, max_frames - max_frames / 2);
	size_t shown = 0, left_out = 0, user_seen = 0, user_reached = 0;
	struct frame frame = start;
	bool past_limit = false;
	u64 file_before = 0;

	while (next_frame(&frame)) {
		bool folds = continues_nameless(&frame, &file_before);

		if (frame.line.kind == HFK_LINE_GAP) {
			if (past_limit)
				continue;
			print_left_out(out, indent, &left_out);
			hfk_print_wrapped(out, indent, indent + 4, "... %s",
					  sentence_for(gap_sentences, frame.line.name));
			continue;
		}
		user_seen += !!frame.resolution;
		past_limit = shown >= (frame.resolution ? max_frames : for_kernel);
		if (past_limit || folds) {
			left_out++;
			continue;
		}
		print_left_out(out, indent, &left_out);
		print_frame(out, indent, &frame);
		shown++;
		user_reached = user_seen;
	}
	print_left_out(out, indent, &left_out);
	print_problems(out, indent, start, user_reached);
}

static bool is_of_system(const char *path)
{
	return strstr(path, "-packages/") || strstr(path, "/lib/python3") ||
	       !strncmp(path, "<frozen", strlen("<frozen")) ||
	       !strncmp(path, "/usr/lib", strlen("/usr/lib")) ||
	       !strncmp(path, "/lib", strlen("/lib"));
}

/* What was inlined from a system's header is the system's too. */
static bool is_programs_own(const struct frame *frame)
{
	const struct hfk_source_function *function =
		frame->resolution ? &frame->resolution->functions[frame->index] : NULL;

	return function && function->name && !is_of_system(frame->line.name) &&
	       (!function->file || !hfk_begins_with(function->file, "/usr/include/"));
}

static bool find_own_python(struct frame *frame)
{
	while (hfk_stack_next_line(&frame->cursor, &frame->line))
		if (frame->line.kind == HFK_LINE_PYTHON && !is_of_system(frame->line.name))
			return true;
	return false;
}

/* Under Python, no path tells the native libraries that came with it from the program's own. */
struct hfk_long_text hfk_programs_frame(struct hfk_symbols *symbols, const struct hfk_note *stack)
{
	struct frame frame = { .symbols = symbols, .cursor = stack->text }, python = frame;
	bool has_python = find_own_python(&python);
	const struct hfk_source_function *function;
	struct hfk_long_text text = { "" };

	while (!text.s[0] && next_frame(&frame)) {
		if (!is_programs_own(&frame) || (has_python && frame.line.kind != HFK_LINE_PYTHON))
			continue;
		function = &frame.resolution->functions[frame.index];
		hfk_append(&text, "%.200s", function->name);
		drop_parameters(text.s);
		if (function->file)
			hfk_append(&text, " (%.200s:%u)", basename(function->file), function->line);
	}
	return text;
}

static void add_frame(struct hfk_json *json, json_object *object, struct frame *frame)
{
	const struct hfk_resolution *resolution = frame->resolution;
	struct hfk_stack_line *line = &frame->line;
	bool kernel = line->kind == HFK_LINE_KERNEL;
	const char *path = NULL, *problem = NULL;
	struct hfk_source_function function = { 0 };

	if (resolution) {
		function = resolution->functions[frame->index];
		path = line->kind == HFK_LINE_PYTHON ? NULL : line->name;
		problem = resolution->problem;
	} else if (kernel) {
		path = take_module(line->name);
		function.name = line->name;
	} else {
		problem = line->name;
	}
	hfk_json_string(json, object, "function", function.name);
	hfk_json_string(json, object, "file", function.file);
	hfk_json_number(json, object, "line", function.file ? function.line : HFK_UNKNOWN);
	hfk_json_string(json, object, "object", path);
	hfk_json_string(json, object, "build_id", line->build_id.s[0] ? line->build_id.s : NULL);
	hfk_json_number(json, object, "offset", resolution && path ? line->offset : HFK_UNKNOWN);
	hfk_json_bool(json, object, "kernel", kernel);
	hfk_json_bool(json, object, "inlined", resolution && frame->index + 1 < resolution->count);
	hfk_json_string(json, object, "problem", problem);
}

void hfk_json_stack(struct hfk_json *json, json_object *parent, const char *key,
		    struct hfk_symbols *symbols, const struct hfk_note *stack)
{
	struct frame frame = { .symbols = symbols };
	json_object *frames;

	if (!stack) {
		hfk_json_string(json, parent, key, NULL);
		return;
	}
	frame.cursor = stack->text;
	frames = hfk_json_array(json, parent, key);
	while (next_frame(&frame))
		add_frame(json, hfk_json_object(json, frames, NULL), &frame);
	json->failed |= frame.failed;
}

/* The end of a long path says the most. */
static void copy_end(char *to, size_t size, const char *path)
{
	snprintf(to, size, "%s", path + sub_sat(strlen(path), size - 1));
}

static void name_python_line(struct frame frame, struct hfk_sample_name *name)
{
	if (!find_own_python(&frame))
		return;
	snprintf(name->python.function, sizeof(name->python.function), "%s", frame.line.function);
	copy_end(name->python.file, sizeof(name->python.file), frame.line.name);
	name->python.line = frame.line.offset;
}

int hfk_name_sample(struct hfk_symbols *symbols, const struct hfk_note *stack,
		    struct hfk_sample_name *name)
{
	struct frame frame = { .symbols = symbols, .cursor = stack->text };
	const struct hfk_resolution *resolution = NULL;

	*name = (struct hfk_sample_name){ 0 };
	name_python_line(frame, name);
	while (!resolution && next_frame(&frame)) {
		resolution = frame.resolution;
		if (frame.line.kind == HFK_LINE_KERNEL)
			snprintf(name->kernel, sizeof(name->kernel), "%s", frame.line.name);
	}
	if (!resolution)
		return frame.failed ? -1 : 0;
	snprintf(name->function, sizeof(name->function), "%s",
		 resolution->functions[resolution->count - 1].name ?: "");
	copy_end(name->object, sizeof(name->object), frame.line.name);
	name->problem = resolution->problem;
	return 0;
}

static struct hfk_long_text python_line_text(const struct hfk_sample_name *name)
{
	const size_t width = 2 * LEAST_NAME_WIDTH;
	struct hfk_long_text text = { "" };

	hfk_append(&text, "%s (%s:%u)", hfk_fitted(name->python.function, width).s,
		   hfk_fitted(basename(name->python.file), width).s, name->python.line);
	return text;
}

struct hfk_long_text hfk_sampled_code(const struct hfk_sample_name *name)
{
	const size_t width = 2 * LEAST_NAME_WIDTH;
	struct hfk_long_text text = { "" };
	char function[sizeof(name->function)];

	drop_parameters(memcpy(function, name->function, sizeof(function)));
	if (name->python.file[0] && !strcmp(name->python.file, name->object))
		return python_line_text(name);
	if (name->object[0])
		hfk_append(&text, "%s in %s", hfk_fitted(*function ? function : "?", width).s,
			   hfk_fitted(basename(name->object), width).s);
	else
		hfk_append(&text, "unknown code");
	if (name->python.file[0])
		hfk_append(&text, ", from %s", python_line_text(name).s);
	return text;
}
