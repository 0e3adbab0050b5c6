// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "explain_checks.h"

#define SCREEN_COLUMNS 80
#define SCREEN_LINES 24

int read_explanation(struct hfk_job_choice choice, enum hfk_format format)
{
	size_t length;
	int status;
	FILE *out;

	free(scene.text);
	out = open_memstream(&scene.text, &length);
	assert_non_null(out);
	assert_int_equal(lseek(scene.fd, 0, SEEK_SET), 0);
	choice.size = sizeof(choice);
	status = hfk_print_explanation(scene.fd, "scene.hfk", &choice, format, out);
	assert_false(fclose(out));
	return status;
}

u64 in_state(const char *state)
{
	size_t i, j;
	u64 ns = 0;

	for (i = 0; i < count_at("/phases"); i++)
		for (j = 0; j < count_at("/phases/%zu/steps", i); j++)
			if (!state ||
			    !strcmp(string_at("/phases/%zu/steps/%zu/state", i, j), state))
				ns += number_at("/phases/%zu/steps/%zu/ns", i, j);
	return ns;
}

static void check_order(void)
{
	u64 time = number_at("/job/begin_ns");
	size_t i;

	for (i = 0; i < count_at("/phases"); i++) {
		assert_int_equal(number_at("/phases/%zu/begin_ns", i), time);
		time += number_at("/phases/%zu/ns", i);
		/* Rounding may move a few nanoseconds of paging to another phase. */
		assert_in_range(number_at("/phases/%zu/end_ns", i), time - NS_PER_US,
				time + NS_PER_US);
		time = number_at("/phases/%zu/end_ns", i);
	}
	assert_int_equal(time, number_at("/job/end_ns"));
}

static void check_screen(void)
{
	size_t lines = 0, widest = 0;
	const char *line;

	for (line = scene.text; *line; line += strcspn(line, "\n") + 1, lines++)
		widest = max_u64(widest, strcspn(line, "\n"));
	if (lines > SCREEN_LINES || widest > SCREEN_COLUMNS)
		fail_msg("this does not fit the screen:\n%s", scene.text);
}

void check_explanation(struct hfk_job_choice choice)
{
	if (read_explanation(choice, HFK_FORMAT_JSON))
		fail_msg("%s", hfk_last_error());
	json_object_put(scene.json);
	scene.json = json_tokener_parse(scene.text);
	assert_int_equal(in_state(NULL), number_at("/job/end_ns") - number_at("/job/begin_ns"));
	assert_int_equal(in_state("paging"), number_at("/job/paging_ns"));
	if (!true_at("/job/by_thread") && !true_at("/job/estimated"))
		check_order();
	assert_false(read_explanation(choice, HFK_FORMAT_TEXT));
	check_screen();
}
