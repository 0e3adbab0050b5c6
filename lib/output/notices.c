// SPDX-License-Identifier: LGPL-2.1
#include "output/json/keys.h"
#include "output/notices.h"
#include "output/print.h"

#define SHOWN_NOTICES 3

void hfk_print_notices(FILE *out, const struct hfk_notices *notices, u64 origin)
{
	u64 failures = min_u64(notices->failures, SHOWN_NOTICES), others = SHOWN_NOTICES - failures;
	u64 more = sub_sat(notices->failures + notices->others, SHOWN_NOTICES);
	const struct hfk_notice *notice;

	if (!notices->count)
		return;
	fputs("Devices reported:\n", out);
	for (notice = notices->items; notice < notices->items + notices->count; notice++) {
		u64 *room = notice->is_failure ? &failures : &others;

		if (!*room)
			continue;
		--*room;
		hfk_print_wrapped(out, 2, 4, "%s s  %s%s%s: %.150s",
				  hfk_format_seconds(sub_sat(notice->time, origin), 2).s,
				  notice->driver, notice->device[0] ? " " : "", notice->device,
				  notice->text);
	}
	if (more)
		fprintf(out, "  and %s more, which 'hfkread events' lists\n",
			hfk_format_count(more).s);
}

void hfk_json_notice(struct hfk_json *json, struct json_object *item,
		     const struct hfk_notice *notice)
{
	hfk_json_number(json, item, "time_ns", notice->time);
	hfk_json_string(json, item, "driver", notice->driver);
	hfk_json_string(json, item, "device", notice->device[0] ? notice->device : NULL);
	hfk_json_string(json, item, "kind", notice->kind);
	hfk_json_string(json, item, "text", notice->text);
	if (notice->task)
		hfk_json_task(json, hfk_json_object(json, item, "by"), notice->task);
	else
		hfk_json_string(json, item, "by", NULL);
}
