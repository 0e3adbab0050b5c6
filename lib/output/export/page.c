// SPDX-License-Identifier: LGPL-2.1
#include "output/export/page.h"

#define EMBED(ending)                                                   \
	__asm__(".pushsection .rodata\n.global hfk_page_" #ending "\n"  \
		".hidden hfk_page_" #ending "\nhfk_page_" #ending ":\n" \
		".incbin \"lib/output/export/page." #ending "\"\n.byte 0\n.popsection")

EMBED(html);
EMBED(css);
EMBED(js);
