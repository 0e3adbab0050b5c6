/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HFK_SOURCES_PAGING_H
#define HFK_SOURCES_PAGING_H

/* Causes a harmless fault, and returns -EIO if the probe on faults did not see it. */
int hfk_paging_check(void);

#endif
