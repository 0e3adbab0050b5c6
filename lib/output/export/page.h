/* SPDX-License-Identifier: LGPL-2.1 */
/* The three files beside this one, each with a NUL at its end. */
#ifndef HFK_OUTPUT_EXPORT_PAGE_H
#define HFK_OUTPUT_EXPORT_PAGE_H

extern const char hfk_page_html[], hfk_page_css[], hfk_page_js[];

#endif
