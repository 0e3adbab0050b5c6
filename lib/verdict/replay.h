/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * Replays a capture with paging taken out, in one pass beside the model, to see how much sooner the
 * jobs would have finished. Documentation/reference/method.md has the rules.
 */
#ifndef HFK_VERDICT_REPLAY_H
#define HFK_VERDICT_REPLAY_H

#include "verdict/state.h"

/* The model calls these, with a struct hfk_replay as their owner. */
extern const struct hfk_follower hfk_replay_follower;

/* Before the first event, once the capture's facts are known. */
void hfk_replay_begin(struct hfk_replay *replay);
void hfk_replay_release(struct hfk_replay *replay);

#endif
