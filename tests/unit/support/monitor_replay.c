// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "monitor_replay.h"

struct hfk_monitor *monitor;

int monitor_teardown(void **state)
{
	hfk_monitor_free(monitor);
	monitor = NULL;
	return scene_teardown(state);
}

void start_monitor(u32 max_labels)
{
	const struct hfk_monitor_options options = { sizeof(options), scene.min_stall_ns,
						     max_labels, HFK_WITH_PROCESSES };

	hfk_monitor_free(monitor);
	write_scene();
	assert_int_equal(lseek(scene.fd, 0, SEEK_SET), 0);
	monitor = hfk_monitor_replay(&options, scene.fd, "scene.hfk");
	assert_non_null(monitor);
}

void replay_until(double ms)
{
	int more = 1;

	while (more > 0 && hfk_monitor_elapsed_ns(monitor) < MS(ms))
		more = hfk_monitor_read(monitor);
	assert_true(more >= 0);
}

void replay_all(void)
{
	replay_until(1e12);
}

FILE *new_text(void)
{
	static size_t size;

	free(scene.text);
	return open_memstream(&scene.text, &size);
}

void show_monitor(enum hfk_monitor_view view)
{
	FILE *out = new_text();

	assert_false(hfk_monitor_print(monitor, view, out));
	fclose(out);
}

u64 metric(const char *start)
{
	const char *line, *end;
	u64 sum = 0, unit;
	char *digit;

	for (line = scene.text; (end = strchr(line, '\n')); line = end + 1) {
		if (strncmp(line, start, strlen(start)) != 0)
			continue;
		sum += strtoull(memrchr(line, ' ', end - line), &digit, 10) * NS_PER_S;
		for (unit = NS_PER_S / 10; ++digit < end; unit /= 10)
			sum += (*digit - '0') * unit;
	}
	return sum;
}
