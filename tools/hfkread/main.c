// SPDX-License-Identifier: GPL-2.0
/* Finds the subcommand and runs it. */
#include <errno.h>
#include <string.h>

#include "progress.h"

static const struct subcommand *const subcommands[] = {
	&run_command,	 &record_command, &report_command,  &explain_command,
	&fences_command, &events_command, &export_command,  &diff_command,
	&merge_command,	 &top_command,	  &monitor_command, &doctor_command,
};

static void print_overview(void)
{
	size_t i;

	puts("Find the host paging that delayed GPU work, by how much, and what to change.\n"
	     "\n"
	     "Usage: hfkread SUBCOMMAND [OPTION...]\n");
	for (i = 0; i < ARRAY_SIZE(subcommands); i++)
		printf("  %-8s %s\n", subcommands[i]->name, subcommands[i]->summary);
	puts("\n"
	     "Start with:  sudo modprobe hfkmod && sudo hfkread run -- PROGRAM\n"
	     "More:        hfkread SUBCOMMAND --help, hfkread --version, man hfkread\n"
	     "\n"
	     "Exit status: 0; 1 on failure; 2 on wrong usage; 3 past a --fail option.\n"
	     "run and record pass on COMMAND's own failure.");
}

static int finish_output(void)
{
	if (fflush(stdout) || ferror(stdout))
		return fail("cannot write the output: %s; send it elsewhere", strerror(errno));
	return STATUS_OK;
}

static int dispatch(const char *name, int argc, char **argv)
{
	struct options options;
	size_t i = 0;
	int status;

	while (i < ARRAY_SIZE(subcommands) && strcmp(name, subcommands[i]->name) != 0)
		i++;
	if (i == ARRAY_SIZE(subcommands))
		return fail_usage("", "unknown %s '%s'", *name == '-' ? "option" : "subcommand",
				  name);
	status = parse_options(subcommands[i], argc, argv, &options);
	if (status)
		return status;
	if (!(subcommands[i]->takes & TAKES_LIVE))
		show_progress_of_reads();
	if (!options.help)
		return subcommands[i]->run(&options);
	print_help(subcommands[i]);
	return finish_output();
}

int main(int argc, char **argv)
{
	/* Whole lines, so that COMMAND's own messages cannot land inside one. */
	setvbuf(stderr, NULL, _IOLBF, 0);
	if (argc < 2)
		return fail_usage("", "a subcommand is missing");
	if (!strcmp(argv[1], "help") && argc > 2)
		return dispatch(argv[2], 2, (char *[]){ argv[2], "--help", NULL });
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
		print_overview();
	else if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V"))
		printf("hfkread %s\n", hfk_version());
	else
		return dispatch(argv[1], argc - 1, argv + 1);
	return finish_output();
}
