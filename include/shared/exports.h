/* SPDX-License-Identifier: LGPL-2.1 */
/* The formats of exports, for libhfk and hfkread. */
#ifndef HFK_SHARED_EXPORTS_H
#define HFK_SHARED_EXPORTS_H

/*
 * A row is X(ID, name, passes), for HFK_EXPORT_ID, which hfk_export_name() writes. With more than
 * one pass over the capture, the input must be seekable.
 */
/* clang-format off */
#define HFK_FOR_EACH_EXPORT(X)		\
	X(PERFETTO, perfetto, 1)	\
	X(SQLITE, sqlite, 2)		\
	X(HTML, html, 1)		\
	X(CSV, csv, 1)			\
	X(COUNTERS, counters, 1)	\
	X(KINETO, kineto, 2)
/* clang-format on */

#endif
