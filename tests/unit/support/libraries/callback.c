// SPDX-License-Identifier: GPL-2.0
/* A library that calls back through a C++ name and an inlined function. */
#include "../../../guest/workloads/common/call_site.h"

int call_back(int (*back)(void), struct call_site *sites);
int forward(int (*back)(void), struct call_site *sites) __asm__("_ZN3gpu7forwardEPv");

#ifdef REBUILT
int added_since(int value);

int added_since(int value)
{
	return value * value;
}
#endif

static inline __attribute__((always_inline)) int inlined(int (*back)(void), struct call_site *sites)
{
	return NOTE_CALL(sites[0], back()) + 1;
}

static OWN_FRAME int hidden(int (*back)(void), struct call_site *sites)
{
	return NOTE_CALL(sites[1], inlined(back, sites)) + 1;
}

OWN_FRAME int forward(int (*back)(void), struct call_site *sites)
{
	return NOTE_CALL(sites[2], hidden(back, sites)) + 1;
}

int call_back(int (*back)(void), struct call_site *sites)
{
	return NOTE_CALL(sites[3], forward(back, sites)) + 1;
}
