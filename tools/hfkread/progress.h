/* SPDX-License-Identifier: GPL-2.0 */
/* One line on a terminal, which shows that long work goes on, and is gone afterwards. */
#ifndef HFK_PROGRESS_H
#define HFK_PROGRESS_H

#include "hfkread.h"

/* Shows progress for every capture that is read from here on. */
void show_progress_of_reads(void);
/*
 * For a subcommand that prints as it reads: shows no progress if its output may reach the terminal.
 */
void hide_progress_unless_redirected(void);
void show_progress_of_recording(const struct hfk_recorder *recorder);
void end_progress(void);

#endif
