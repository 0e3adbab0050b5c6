/* SPDX-License-Identifier: LGPL-2.1 */
/* Stands in for a recorder: rewrites a saved capture of any kind as .hfk, a pass at a time. */
#ifndef HFK_API_REPLAYER_H
#define HFK_API_REPLAYER_H

#include "event/capture.h"

struct hfk_replayer;

struct hfk_replayer *hfk_replayer_new(int fd, const char *name, int output_fd);
/* Writes all events before @time. 1 if more will come, 0 at the end, -1 on failure. */
int hfk_replayer_pass(struct hfk_replayer *replayer, u64 *time);
const struct hfk_capture *hfk_replayer_capture(const struct hfk_replayer *replayer);
void hfk_replayer_free(struct hfk_replayer *replayer);

#endif
