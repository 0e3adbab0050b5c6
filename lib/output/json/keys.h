/* SPDX-License-Identifier: LGPL-2.1 */
/* The groups of keys that several JSON outputs share. */
#ifndef HFK_OUTPUT_JSON_KEYS_H
#define HFK_OUTPUT_JSON_KEYS_H

#include "views/report/blind_spots.h"
#include "output/json/json.h"

/* Each function adds several keys to @object. @task may be NULL. */
void hfk_json_task(struct hfk_json *json, struct json_object *object, const struct hfk_task *task);
void hfk_json_paging(struct hfk_json *json, struct json_object *object,
		     const struct hfk_paging *paging);
void hfk_json_charge(struct hfk_json *json, struct json_object *object,
		     const struct hfk_charge *charge);
void hfk_json_call(struct hfk_json *json, struct json_object *object,
		   const struct hfk_engine *engine, const struct hfk_call *call);
void hfk_json_call_paging(struct hfk_json *json, struct json_object *object,
			  const struct hfk_engine *engine, const struct hfk_path *path);
void hfk_json_capture(struct hfk_json *json, struct json_object *object,
		      const struct hfk_capture *capture, const struct hfk_blind_spots *spots);

#endif
