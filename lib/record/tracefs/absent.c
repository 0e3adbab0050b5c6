// SPDX-License-Identifier: LGPL-2.1
/* Stands for this folder's other files, in a build without libtracefs and libbpf. */
#include "record/backend.h"

int hfk_tracefs_backend_check(void)
{
	return hfk_fail(
		"this hfk was built without libtracefs and libbpf; use hfkmod or --backend user");
}

void hfk_tracefs_backend_sweep(void)
{
}

static int start(void *state __attribute__((unused)),
		 const struct hfk_record_options *options __attribute__((unused)),
		 struct hfk_capture *capture __attribute__((unused)))
{
	return hfk_tracefs_backend_check();
}

static void release(void *state __attribute__((unused)))
{
}

const struct hfk_backend_kind hfk_tracefs_backend = {
	.name = "tracefs",
	.state_size = 1,
	.start = start,
	.release = release,
};
