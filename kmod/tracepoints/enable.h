/* SPDX-License-Identifier: GPL-2.0 */
/* The module's trace events, at its load and unload. */
#ifndef HFK_TRACEPOINTS_ENABLE_H
#define HFK_TRACEPOINTS_ENABLE_H

void hfk_events_init(void);
void hfk_events_exit(void);

#endif
