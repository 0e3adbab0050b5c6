// SPDX-License-Identifier: LGPL-2.1
#include "output/print.h"
#include "output/text/rings.h"

#define SHOWN_RINGS 8
#define NAME_WIDTH 20
#define ROW "%-*s %7s  %-8s %-8s %-8s  %-8s %-8s %s\n"

static struct hfk_text time_text(u64 ns)
{
	return ns == HFK_UNKNOWN ? (struct hfk_text){ "-" } : hfk_format_duration(ns);
}

static void print_engine(FILE *out, const struct hfk_engine *engine)
{
	struct hfk_long_text name = { "" };

	hfk_append(&name, "%s %s%s%s", hfk_engine_driver_name(engine), engine->timeline->name,
		   engine->device[0] ? " " : "", engine->device);
	/* Long names may differ anywhere, so none is cut. */
	if (strlen(hfk_printable(name.s).s) > NAME_WIDTH) {
		hfk_print_wrapped(out, 0, 2, "%s", name.s);
		name.s[0] = '\0';
	}
	fprintf(out, ROW, NAME_WIDTH, hfk_printable(name.s).s, hfk_format_count(engine->jobs).s,
		time_text(engine->queue.p50).s, time_text(engine->queue.p99).s,
		time_text(engine->queue.max).s, time_text(engine->run.p50).s,
		time_text(engine->run.p99).s, time_text(engine->run.max).s);
}

/* Keeps the busiest rings in order, and returns how many rings have jobs. */
static size_t find_busiest(const struct hfk_model *model, const struct hfk_engine *busiest[])
{
	size_t count = 0, i, place;

	for (i = 0; i < model->engine_count; i++) {
		if (!model->engines[i]->jobs)
			continue;
		for (place = min_u64(count++, SHOWN_RINGS);
		     place && busiest[place - 1]->jobs < model->engines[i]->jobs; place--)
			busiest[place] = busiest[place - 1];
		busiest[place] = model->engines[i];
	}
	return count;
}

void hfk_print_rings(FILE *out, const struct hfk_model *model)
{
	const struct hfk_engine *busiest[SHOWN_RINGS + 1];
	size_t count = find_busiest(model, busiest), i;

	if (!count)
		return;
	fprintf(out, "\n%30s%-28s%s\n", "", "QUEUED", "RUNNING");
	fprintf(out, ROW, NAME_WIDTH, "RING", "JOBS", "p50", "p99", "max", "p50", "p99", "max");
	for (i = 0; i < min_u64(count, SHOWN_RINGS); i++)
		print_engine(out, busiest[i]);
	if (count > SHOWN_RINGS)
		fprintf(out, "and %s more, which --json lists\n",
			hfk_format_count(count - SHOWN_RINGS).s);
}
