// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracefs.h>
#include <unistd.h>

#include "shared/mm_functions.h"

#include "record/tracefs/probes.h"

/* The most that the kernel allows. Each call holds a slot while it sleeps, watched or not. */
#define CALLS_UNDER_WAY 4096
#define MAX_ARGUMENTS 1536

enum {
	NEEDED = 1 << 0, /* no recording without it */
	TELLS_A_CAUSE = 1 << 1,
	IF_BUILT = 1 << 2, /* a kernel without the function lacks the feature too */
	FOR_EVERYONE = 1 << 3,
	IN_DRM = 1 << 4,
	FOR_DEVICES = 1 << 5,
	WITH_RESULT = 1 << 6,
	ONLY_RANGES = 1 << 7,
};

struct probe {
	const char *functions; /* alternatives: the first that the kernel has is probed */
	const char *entry; /* the rule that reads each event; either may be NULL */
	const char *exit;
	const char *arguments;
	unsigned int flags;
	const char *purpose;
};

/* A probe event's name for the argument that has this number. */
#define ARG(number) SPELL_ARG(number)
#define SPELL_ARG(number) "$arg" #number
#define VMA ARG(HFK_FAULT_VMA_ARG)
#define HMM_RANGE ARG(HFK_HMM_RANGE_ARG)

/* Nothing here follows vm_file: where that is NULL, each attempt would cost an exception. */
/* clang-format off */
#define FAULT_ARGUMENTS \
	("address=" ARG(HFK_FAULT_ADDRESS_ARG) ":x64" \
	 " flags=" ARG(HFK_FAULT_FLAGS_ARG) ":x32" \
	 " regs=" ARG(HFK_FAULT_REGS_ARG) ":x64" \
	 " start=+{vm_area_struct.vm_start}(" VMA "):x64" \
	 " end=+{vm_area_struct.vm_end}(" VMA "):x64" \
	 " vm_flags=+{vm_area_struct.vm_flags}(" VMA "):x64" \
	 " ops=+{vm_area_struct.vm_ops}(" VMA "):x64" \
	 " file=+{vm_area_struct.vm_file}(" VMA "):x64" \
	 " pgoff=+{vm_area_struct.vm_pgoff}(" VMA "):x64" \
	 " heap_start=+{mm_struct.start_brk}(+{vm_area_struct.vm_mm}(" VMA ")):x64" \
	 " heap_end=+{mm_struct.brk}(+{vm_area_struct.vm_mm}(" VMA ")):x64")
/* clang-format on */

#define FILE_ARGUMENTS(file, mm)                                                       \
	("file=" file ":x64"                                                           \
	 " inode=+{inode.i_ino}(+{file.f_inode}(" file ")):u64"                        \
	 " mode=+{inode.i_mode}(+{file.f_inode}(" file ")):x16"                        \
	 " device=+{super_block.s_dev}(+{inode.i_sb}(+{file.f_inode}(" file "))):x32"  \
	 " magic=+{super_block.s_magic}(+{inode.i_sb}(+{file.f_inode}(" file "))):x64" \
	 " program=+{inode.i_ino}(+{file.f_inode}(+{mm_struct.exe_file}(" mm "))):u64" \
	 " name=+0(+{dentry.d_name.name}(+{file.f_path.dentry}(" file "))):string")

#define FILE_OF_FAULT                                                       \
	FILE_ARGUMENTS("+{vm_area_struct.vm_file}(+{vm_fault.vma}($arg1))", \
		       "+{vm_area_struct.vm_mm}(+{vm_fault.vma}($arg1))")
#define FILE_OF_VMA \
	FILE_ARGUMENTS("+{vm_area_struct.vm_file}($arg2)", "+{vm_area_struct.vm_mm}($arg2)")

static const char hmm_arguments[] =
	"start=+{hmm_range.start}(" HMM_RANGE "):x64 end=+{hmm_range.end}(" HMM_RANGE "):x64";

#define PIN(function, mm_arg, start_arg, pages_arg)                    \
	{ #function,                                                   \
	  "probe_pin",                                                 \
	  "probe_pin_end",                                             \
	  "start=" ARG(start_arg) ":x64 pages=" ARG(pages_arg) ":u32", \
	  0,                                                           \
	  "the time that pinning takes" },
#define HMM(function)                                                                          \
	{                                                                                      \
		function, "probe_hmm", "probe_hmm_end", hmm_arguments, IF_BUILT | WITH_RESULT, \
			"which faults are HMM's"                                               \
	}
#define FILE_NAMES "which file a fault is in"
#define COPIES "which faults copy a page"

/* The kernel allows no probe event on trace_marker's own code, so all writes are sifted. */
#define RANGE(function, key, purpose)                                                       \
	{                                                                                   \
		function, "probe_range", NULL,                                              \
			"key=" key " text=+0($arg2):ustring length=$arg3:u64", ONLY_RANGES, \
			purpose                                                             \
	}

static const struct probe probes[] = {
	{ HFK_FAULT_FUNCTION, "probe_fault", "probe_fault_end", FAULT_ARGUMENTS,
	  NEEDED | WITH_RESULT, "faults" },

	{ "__do_fault", "probe_file", NULL, FILE_OF_FAULT, TELLS_A_CAUSE, FILE_NAMES },
	{ "filemap_map_pages", "probe_file", NULL, FILE_OF_FAULT, 0, FILE_NAMES },
	{ "hugetlb_fault", "probe_file", NULL, FILE_OF_VMA, IF_BUILT, FILE_NAMES },
	{ "do_swap_page", "probe_absent", NULL, "", TELLS_A_CAUSE, "which pages were away" },
	{ "swap_cache_get_folio lookup_swap_cache", "probe_swap", NULL, "", TELLS_A_CAUSE,
	  "which faults are swap-ins" },
	{ "do_wp_page", "probe_write", NULL,
	  "entry=+{vm_fault.orig_pte}($arg1):x64 zero=@zero_pfn:x64", TELLS_A_CAUSE, COPIES },
	{ "do_huge_pmd_wp_page", "probe_write", NULL,
	  "entry=+{vm_fault.orig_pmd}($arg1):x64 zero=@huge_zero_pfn:x64", TELLS_A_CAUSE | IF_BUILT,
	  COPIES },
	{ "do_huge_pmd_anonymous_page", NULL, "probe_huge", "",
	  WITH_RESULT | TELLS_A_CAUSE | IF_BUILT, "which faults take a huge page" },
	{ "shmem_add_to_page_cache", "probe_new_shared", NULL, "", TELLS_A_CAUSE,
	  "first touches of shared memory" },
	{ "page_cache_async_ra page_cache_async_readahead", "probe_read_ahead", NULL, "", 0,
	  "which faults read ahead" },
	{ "handle_userfault", "probe_userfault", NULL, "", TELLS_A_CAUSE | IF_BUILT,
	  "which faults wait for userfaultfd" },
	{ "task_numa_fault", "probe_numa_hint", NULL, "", TELLS_A_CAUSE | IF_BUILT,
	  "NUMA hint faults" },

	{ HFK_MIGRATION_WAIT_FUNCTION " " HFK_OLD_MIGRATION_WAIT_FUNCTION " __migration_entry_wait",
	  "probe_migration", "probe_migration_end", "", 0, "waits for pages in motion" },
	/* Its tracepoints leave out the wait for kswapd, which may be most of it. */
	{ HFK_RECLAIM_FUNCTION, "probe_reclaim", "probe_reclaim_end",
	  "order=" ARG(HFK_RECLAIM_ORDER_ARG) ":u32", 0, "direct reclaim" },
	{ HFK_COMPACTION_FUNCTION, "probe_compaction", "probe_compaction_end",
	  "order=" ARG(HFK_COMPACTION_ORDER_ARG) ":u32", IF_BUILT | WITH_RESULT, "compaction" },
	{ HFK_OVER_HIGH_FUNCTION " " HFK_OLD_OVER_HIGH_FUNCTION, "probe_over_high",
	  "probe_over_high_end", "", IF_BUILT, "throttling by a memory cgroup" },
	{ HFK_NUMA_SCAN_FUNCTION, "probe_numa_scan", "probe_numa_scan_end", "", IF_BUILT,
	  "the scans of NUMA balancing" },
	/* clang-format off */
	HFK_FOR_EACH_GUP_FUNCTION(PIN)
	HMM(HFK_HMM_FUNCTION),
	/* clang-format on */
	HMM(HFK_UNLOCKED_HMM_FUNCTION),

	RANGE("vfs_write", "+{super_block.s_magic}(+{inode.i_sb}(+{file.f_inode}($arg1))):x64",
	      "the ranges that are written to trace_marker"),
	RANGE("cap_task_prctl", "$arg1:x32", "the ranges of hfk_range()"),

	/* The system calls' own events would slow every call down, and miss 32-bit programs. */
	{ "drm_ioctl", "sys_enter_ioctl", "sys_exit_ioctl", "cmd=$arg2:x32", FOR_EVERYONE | IN_DRM,
	  "which ioctl makes a job, or pages" },
	{ "chrdev_open", "probe_open", NULL, "device=+{inode.i_rdev}($arg1):x32",
	  FOR_EVERYONE | FOR_DEVICES, "who opens a GPU or RDMA device" },
};

/* A probe on a function that is not there would leave a line in tracefs's error_log. */
static bool find_function(const struct hfk_kernel_types *types, const struct probe *probe,
			  char function[64])
{
	const char *names = probe->functions;
	int length;

	for (; sscanf(names, "%63s%n", function, &length) == 1; names += length)
		if (hfk_kernel_has_function(types, function) ||
		    (probe->flags & IN_DRM && !access("/sys/module/drm", F_OK)))
			return true;
	return false;
}

int hfk_probes_check(const struct hfk_kernel_types *types)
{
	char function[64], arguments[MAX_ARGUMENTS];

	if (find_function(types, probes, function) &&
	    hfk_fill_in_offsets(types, probes->arguments, arguments, sizeof(arguments)))
		return 0;
	return hfk_fail("this kernel's faults are not as tracefs's probes expect; use hfkmod");
}

/* kprobe_profile names no groups, so an event's name has the group's in it. */
static void name_event(const struct hfk_tracefs *tracefs, const struct probe *probe, bool is_exit,
		       char event[64])
{
	snprintf(event, 64, "%s_%c%td", tracefs->group, is_exit ? 'r' : 'p', probe - probes);
}

/* Returns a negative errno. An entry is of no use without its return, so neither is enabled yet. */
static int define(const struct hfk_tracefs *tracefs, const struct hfk_kernel_types *types,
		  const struct probe *probe)
{
	char function[64], arguments[MAX_ARGUMENTS], event[64];

	if (!find_function(types, probe, function))
		return -ESRCH;
	if (!hfk_fill_in_offsets(types, probe->arguments, arguments, sizeof(arguments)))
		return -EINVAL;
	name_event(tracefs, probe, false, event);
	if (probe->entry && hfk_tracefs_command(tracefs, "p:%s/%s %s %s\n", tracefs->group, event,
						function, arguments))
		return -errno;
	name_event(tracefs, probe, true, event);
	if (probe->exit &&
	    hfk_tracefs_command(tracefs, "r%d:%s/%s %s %s\n", CALLS_UNDER_WAY, tracefs->group,
				event, function,
				probe->flags & WITH_RESULT ? "result=$retval:s32" : ""))
		return -errno;
	return 0;
}

static int enable(const struct hfk_tracefs *tracefs, const struct hfk_probe_plan *plan,
		  const struct probe *probe, bool is_exit)
{
	const char *rule = is_exit ? probe->exit : probe->entry;
	char event[64], filter[64] = "";

	name_event(tracefs, probe, is_exit, event);
	if (probe->flags & ONLY_RANGES)
		snprintf(filter, sizeof(filter), "key == %#x || key == %#x", TRACEFS_MAGIC,
			 HFK_PRCTL_RANGE);
	return rule ? plan->enable(plan->owner, event, rule, filter, probe->flags & FOR_EVERYONE) :
		      0;
}

static int note_absence(const struct probe *probe, int error, struct hfk_capture *capture)
{
	int length = (int)strcspn(probe->functions, " ");
	char key[96], value[256];

	if (probe->flags & NEEDED)
		return hfk_fail(
			"cannot probe %s through tracefs: %s; see its error_log, or use hfkmod",
			probe->functions, strerror(error));
	snprintf(key, sizeof(key), HFK_FACT_UNSEEN "%.*s", length, probe->functions);
	snprintf(value, sizeof(value), "hfk could not see %s: %.*s %s.", probe->purpose, length,
		 probe->functions,
		 error == ESRCH ? "is absent from this kernel" : "did not attach");
	return hfk_capture_note(capture, key, value);
}

int hfk_probes_create(const struct hfk_tracefs *tracefs, const struct hfk_kernel_types *types,
		      struct hfk_probe_plan *plan, struct hfk_capture *capture)
{
	const struct probe *probe;

	for (probe = probes; probe < probes + ARRAY_SIZE(probes); probe++) {
		int error;

		if (probe->flags & FOR_DEVICES && !plan->with_devices)
			continue;
		error = -define(tracefs, types, probe);
		if (error == ESRCH && probe->flags & IF_BUILT)
			continue;
		plan->lacks_a_cause |= error && probe->flags & TELLS_A_CAUSE;
		if (error ? note_absence(probe, error, capture) :
			    enable(tracefs, plan, probe, false) ||
				    enable(tracefs, plan, probe, true))
			return -1;
	}
	return 0;
}

u64 hfk_probes_missed(const struct hfk_tracefs *tracefs)
{
	char *profile = tracefs_instance_file_read(tracefs->top, "kprobe_profile", NULL);
	const char *line = profile;
	u64 sum = 0, missed;

	for (; line && (line = strstr(line, tracefs->group)); line++)
		if (sscanf(line, "%*s %*s %" SCNu64, &missed) == 1)
			sum += missed;
	free(profile);
	return sum;
}
