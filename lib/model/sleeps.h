/* SPDX-License-Identifier: LGPL-2.1 */
/* What a sleep means for a critical path. Documentation/reference/method.md numbers the rules. */
#ifndef HFK_MODEL_SLEEPS_H
#define HFK_MODEL_SLEEPS_H

#include "model/thread.h"

/* Fills in @step, the thread's latest, for the sleep that has just ended. @waker may be NULL. */
void hfk_sleep_classify(struct hfk_thread *thread, struct hfk_step *step,
			const struct hfk_thread *waker, bool by_interrupt);
/* Whether @step soon follows a timeout, as in a loop that polls. */
bool hfk_polls(const struct hfk_history *history, const struct hfk_step *step);

#endif
