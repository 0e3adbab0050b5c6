/* SPDX-License-Identifier: GPL-2.0 */
/* Which character devices make a session watch the process that opens one. */
#ifndef HFK_SOURCES_DEVICES_H
#define HFK_SOURCES_DEVICES_H

#include "uapi/hfk.h"

/* Call before the session listens. */
void hfk_devices_set_majors(unsigned int session_number, const u16 majors[HFK_MAX_MAJORS]);

#endif
