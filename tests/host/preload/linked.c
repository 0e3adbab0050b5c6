// SPDX-License-Identifier: GPL-2.0
/* Is linked to a runtime, makes four calls of it, and prints what it can learn of the function. */
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <string.h>

typedef int call_fn(void);

call_fn cuCtxSynchronize, clFinish;
#pragma weak clFinish

call_fn *in_table = cuCtxSynchronize;

int main(void)
{
	call_fn *looked_up = dlsym(RTLD_DEFAULT, "cuCtxSynchronize");
	Dl_info place = { 0 };

	printf("glibc %s\n", gnu_get_libc_version());
	printf("weak: %s\n", clFinish ? "present" : "absent");
	printf("equal: %d\n", looked_up == in_table && in_table == cuCtxSynchronize);
	dladdr(looked_up, &place);
	printf("%s in %s\n", place.dli_sname, basename(place.dli_fname));
	return cuCtxSynchronize() || in_table() || looked_up() || cuCtxSynchronize();
}
