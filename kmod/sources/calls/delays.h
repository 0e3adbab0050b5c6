/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the waits that tracing causes from a program's own. For any context. */
#ifndef HFK_SOURCES_CALLS_DELAYS_H
#define HFK_SOURCES_CALLS_DELAYS_H

#include <linux/types.h>

/* Between these two, the current thread waits because of hfkmod. The second may come alone. */
void hfk_delay_begin(void);
void hfk_delay_end(void);
/* For when the end of a delay may have gone unseen. */
void hfk_delays_forget(void);
/* Also true while the current thread handles a breakpoint. */
bool hfk_is_delayed_by_tracing(void);

#endif
