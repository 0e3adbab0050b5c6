// SPDX-License-Identifier: GPL-2.0
/* hfkread doctor checks what can be recorded on this machine. */
#include "../hfkread.h"

static int doctor(const struct options *options __attribute__((unused)))
{
	return hfk_print_doctor(stdout) ? fail_in_library() : STATUS_OK;
}

const struct subcommand doctor_command = {
	.name = "doctor",
	.synopsis = "",
	.summary = "check what can be recorded on this machine",
	.details = "Shows the memory settings and the GPUs, and tries each of hfkmod's sources.\n"
		   "Says whether tracefs could stand in for it. Exits with 1 if hfkmod cannot\n"
		   "record fences and paging.",
	.run = doctor,
};
