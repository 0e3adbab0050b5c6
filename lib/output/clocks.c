// SPDX-License-Identifier: LGPL-2.1
#include <string.h>

#include "event/clock_pairs.h"
#include "output/clocks.h"
#include "output/print.h"

struct hfk_text hfk_wall_time(u64 realtime)
{
	time_t seconds = (time_t)(realtime / NS_PER_S);
	struct hfk_text text = { "" };
	struct tm parts = { 0 };
	size_t used;

	gmtime_r(&seconds, &parts);
	used = strftime(text.s, sizeof(text.s), "%Y-%m-%d %H:%M:%S", &parts);
	snprintf(text.s + used, sizeof(text.s) - used, ".%03u UTC",
		 (unsigned int)(realtime % NS_PER_S / NS_PER_MS));
	return text;
}

struct hfk_long_text hfk_clock_text(const struct hfk_merged *merged)
{
	struct hfk_host_names unbounded = { 0 }, moved = { 0 }, stepped = { 0 };
	u64 uncertainty = hfk_merged_uncertainty(merged), spread = 0;
	struct hfk_long_text text = { "" };
	const struct hfk_member *member;

	for (member = merged->members; member < merged->members + merged->count; member++) {
		if (member->offset)
			hfk_host_names_add(&moved, member->name);
		else if (member->error == HFK_UNKNOWN)
			hfk_host_names_add(&unbounded, member->name);
		if (member->spread >= HFK_CLOCK_STEP_NS)
			hfk_host_names_add(&stepped, member->name);
		spread = max_u64(spread, member->spread);
	}
	hfk_append(&text, "Times count from %s.", hfk_wall_time(merged->origin).s);
	if (uncertainty == HFK_UNKNOWN)
		hfk_append(&text, " How well the hosts' clocks agree is unknown.");
	else
		hfk_append(&text, " By their kernels' own bounds, the hosts agree to within %s.",
			   hfk_format_duration(uncertainty).s);
	if (unbounded.count)
		hfk_append(
			&text,
			" No synchronised clock was noted on %s; 'hfkread merge --offset' corrects one.",
			hfk_host_names_text(&unbounded).s);
	if (moved.count)
		hfk_append(&text, " The times of %s are as good as the offset that was given.",
			   hfk_host_names_text(&moved).s);
	if (stepped.count)
		hfk_append(&text, " The clock of %s jumped while it recorded, by up to %s.",
			   hfk_host_names_text(&stepped).s, hfk_format_duration(spread).s);
	return text;
}

int hfk_host_column_width(const struct hfk_merged *merged)
{
	size_t width = strlen("HOST"), i;

	for (i = 0; i < merged->count; i++)
		width = max_u64(width,
				strlen(hfk_fitted(merged->members[i].name, HFK_HOST_WIDTH).s));
	return (int)width;
}

static struct hfk_text offset_text(s64 offset)
{
	struct hfk_text text = { "none" };

	if (offset)
		snprintf(text.s, sizeof(text.s), "%c%s", offset < 0 ? '-' : '+',
			 hfk_format_duration(offset < 0 ? -(u64)offset : (u64)offset).s);
	return text;
}

void hfk_print_clocks(FILE *out, const struct hfk_merged *merged)
{
	int width = hfk_host_column_width(merged);
	const struct hfk_member *member;

	hfk_set_style(out, HFK_STYLE_HEADING);
	fprintf(out, "%-*s  %11s  %11s  %10s  %10s  %12s", width, "HOST", "FROM", "TO", "OFFSET",
		"SPREAD", "CLOCK ERROR");
	hfk_set_style(out, HFK_STYLE_PLAIN);
	fputc('\n', out);
	for (member = merged->members; member < merged->members + merged->count; member++)
		fprintf(out, "%-*s  %9s s  %9s s  %10s  %10s  %12s\n", width,
			hfk_fitted(member->name, HFK_HOST_WIDTH).s,
			hfk_format_seconds(member->at, 2).s,
			hfk_format_seconds(hfk_member_until(member), 2).s,
			offset_text(member->offset).s, hfk_format_duration(member->spread).s,
			member->error == HFK_UNKNOWN ? "unknown" :
						       hfk_format_duration(member->error).s);
	fputc('\n', out);
	hfk_print_wrapped(out, 0, 0, "%s", hfk_clock_text(merged).s);
}
