/* SPDX-License-Identifier: LGPL-2.1 */
#ifndef HFK_API_DOCTOR_MEMORY_H
#define HFK_API_DOCTOR_MEMORY_H

#include <stdio.h>

#include "event/capture.h"

/* @host has the machine's settings. */
void hfk_print_memory_state(FILE *out, const struct hfk_capture *host);

#endif
