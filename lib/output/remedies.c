// SPDX-License-Identifier: LGPL-2.1
#include "output/remedies.h"
#include "output/stacks.h"

struct hfk_subject hfk_subject_of(const struct hfk_finding_group *group,
				  const struct hfk_capture *capture, struct hfk_symbols *symbols)
{
	const struct hfk_note *stack = group->sum.worst.paging.stack;
	struct hfk_subject subject = { group, capture, { "" } };

	if (symbols && stack)
		subject.place = hfk_programs_frame(symbols, stack);
	return subject;
}

void hfk_json_remedies(struct hfk_json *json, json_object *item,
		       const struct hfk_finding_group *group, const struct hfk_capture *capture)
{
	const struct hfk_subject subject = hfk_subject_of(group, capture, json->symbols);
	const struct hfk_remedy *remedy = hfk_next_remedy(&group->sum.circumstances, NULL);
	json_object *remedies, *entry;

	hfk_json_string(json, item, "advice", hfk_remedy_text(remedy, &subject).s);
	remedies = hfk_json_array(json, item, "remedies");
	for (; remedy; remedy = hfk_next_remedy(&group->sum.circumstances, remedy)) {
		entry = hfk_json_object(json, remedies, NULL);
		hfk_json_string(json, entry, "id", remedy->id);
		hfk_json_string(json, entry, "who", hfk_audience_name(remedy->audience));
		hfk_json_string(json, entry, "text", hfk_remedy_text(remedy, &subject).s);
	}
}
