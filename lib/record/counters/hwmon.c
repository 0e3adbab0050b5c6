// SPDX-License-Identifier: LGPL-2.1
/* The sensors of each DRM card, and what amdgpu shows beside them. */
#include <string.h>

#include "record/counters/source.h"

#define CARDS "/sys/class/drm"

static const struct hfk_counter_field of_amdgpu[] = {
	{ "gpu_busy_percent", HFK_READS_LEVEL, HFK_UNIT_PERCENT, 0, "busy" },
	{ "mem_info_vram_used", HFK_READS_LEVEL, HFK_UNIT_BYTES, 0, "vram_used" },
	{ "mem_info_gtt_used", HFK_READS_LEVEL, HFK_UNIT_BYTES, 0, "gtt_used" },
};

static const struct hfk_counter_field sensors[] = {
	{ "temp1_input", HFK_READS_LEVEL, HFK_UNIT_MILLICELSIUS, 0, "temp1" },
	{ "temp2_input", HFK_READS_LEVEL, HFK_UNIT_MILLICELSIUS, 0, "temp2" },
	{ "power1_input", HFK_READS_LEVEL, HFK_UNIT_MICROWATTS, 0, "power1" },
	{ "power1_average", HFK_READS_LEVEL, HFK_UNIT_MICROWATTS, 0, NULL },
	{ "energy1_input", HFK_READS_TOTAL, HFK_UNIT_MICROJOULES, 0, "energy1" },
	{ "energy2_input", HFK_READS_TOTAL, HFK_UNIT_MICROJOULES, 0, "energy2" },
	{ "freq1_input", HFK_READS_LEVEL, HFK_UNIT_HERTZ, 0, "freq1" },
};

/* i915 has a monitor for the card and one for each tile, so the monitor's name is included. */
static void add_monitor(struct hfk_round *round, const char *folder)
{
	const char *card = folder + strlen(round->root) + strlen(CARDS "/");
	char of[64];

	snprintf(of, sizeof(of), "%.*s/%s", (int)strcspn(card, "/"), card, basename(folder));
	hfk_round_add_files(round, folder, of, sensors, ARRAY_SIZE(sensors));
}

static void add_card(struct hfk_round *round, const char *folder)
{
	const char *card = basename(folder);

	/* A connector, such as card0-DP-1. */
	if (strchr(card, '-'))
		return;
	hfk_round_add_files(round, hfk_path_text("%s/device", folder).s, card, of_amdgpu,
			    ARRAY_SIZE(of_amdgpu));
	hfk_round_each(round, CARDS, hfk_path_text("%s/device/hwmon/hwmon*", card).s, add_monitor);
}

static void read_hwmon(void *state, struct hfk_round *round)
{
	(void)state;
	hfk_round_each(round, CARDS, round->argument ?: "card*", add_card);
}

const struct hfk_counter_source hfk_hwmon_counters = {
	.name = "hwmon",
	.argument = "CARD",
	.if_empty = "no such card in " CARDS " has sensors",
	.read = read_hwmon,
};
