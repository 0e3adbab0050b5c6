/* SPDX-License-Identifier: LGPL-2.1 */
/* What the text outputs share. */
#ifndef HFK_OUTPUT_PRINT_H
#define HFK_OUTPUT_PRINT_H

#include <stdio.h>

#include "base/text.h"
#include "views/report/blind_spots.h"

#define HFK_COLUMNS 80

struct hfk_task_text {
	char s[160];
};

/* "upload 412", and for another thread "upload 412 (worker 415)". NULL is an interrupt. */
struct hfk_task_text hfk_thread_text(const struct hfk_task *task);
/* "[anon] 0x7f3a12000000, 16 MiB" */
struct hfk_long_text hfk_buffer_text(const struct hfk_paging *paging);
/* Printable and at most @width wide, with dots for what is left out of its middle. */
struct hfk_long_text hfk_fitted(const char *name, size_t width);
/* "step 3 > ... > upload": printable, and short enough for a line. */
struct hfk_long_text hfk_label_text(const struct hfk_note *range);
/* ", during \"step 3 > upload\"", or nothing for NULL. */
struct hfk_long_text hfk_range_text(const struct hfk_note *range);
/* "rw-p" */
struct hfk_text hfk_mode_text(const struct hfk_mapping *mapping);

/* A style shows only on a terminal, and not under NO_COLOR. The words never depend on a style. */
enum hfk_style {
	HFK_STYLE_PLAIN,
	HFK_STYLE_HEADING,
	HFK_STYLE_GOOD,
	HFK_STYLE_BAD,
	HFK_STYLE_WARNING,
	HFK_STYLE_ADVICE,
};

/* A style lasts until HFK_STYLE_PLAIN. */
void hfk_set_style(FILE *out, enum hfk_style style);

/* A paragraph, made printable and wrapped. Its first line is indented by @first. */
void hfk_print_styled(FILE *out, enum hfk_style style, int first, int rest, const char *format, ...)
	__printf(5, 6);
#define hfk_print_wrapped(out, ...) hfk_print_styled(out, HFK_STYLE_PLAIN, __VA_ARGS__)
void hfk_print_blind_spots(FILE *out, const struct hfk_blind_spots *spots);
/* Fails if anything could not be written. With @flush, that includes what is still buffered. */
int hfk_check_output(FILE *out, bool flush);

#endif
