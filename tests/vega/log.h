/* SPDX-License-Identifier: GPL-2.0 */
/* The model's clock, and its own account of what it did. */
#ifndef VEGA_LOG_H
#define VEGA_LOG_H

#include <stdint.h>

#define NEVER UINT64_MAX
/* The GPU's counter, which a program in the guest can read, follows the log's clock at 100 MHz. */
#define NS_PER_TICK 10

uint64_t now_ns(void);
/* A line of JSON on the standard output. @more has further keys, each after a comma. */
__attribute__((format(printf, 4, 5))) void log_span(const char *event, const char *queue,
						    uint64_t begin_ns, const char *more, ...);
/* For whatever the model does not know, so that no test passes on work that was not done. */
__attribute__((format(printf, 1, 2), noreturn)) void fail(const char *format, ...);

#endif
