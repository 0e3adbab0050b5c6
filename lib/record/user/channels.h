/* SPDX-License-Identifier: LGPL-2.1 */
/* Takes the channels of processes, and reads them. A process can spoil only its own. */
#ifndef HFK_RECORD_USER_CHANNELS_H
#define HFK_RECORD_USER_CHANNELS_H

#include "record/user/state.h"

/* Returns the socket, and sets @name to the value for HFK_CHANNEL_VARIABLE. */
int hfk_channels_listen(char *name, size_t size);
int hfk_channels_accept(struct hfk_user_recording *recording, int socket);
/* Copies the entries up to this pass's time, and notes which call each thread is in by then. */
int hfk_channel_collect(struct hfk_user_recording *recording, struct hfk_user_process *process);
/* Queues their events, among the paging that was sampled. */
int hfk_channel_tell(struct hfk_user_recording *recording, struct hfk_user_process *process);

#endif
