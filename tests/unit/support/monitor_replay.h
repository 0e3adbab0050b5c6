/* SPDX-License-Identifier: GPL-2.0 */
/* Replays the scene through a monitor. What that prints goes to scene.text. */
#ifndef HFK_TESTS_MONITOR_REPLAY_H
#define HFK_TESTS_MONITOR_REPLAY_H

#include "hfk/monitor.h"

#include "scene.h"

extern struct hfk_monitor *monitor;

int monitor_teardown(void **state);
#define MONITOR_TEST(test) cmocka_unit_test_setup_teardown(test, scene_setup, monitor_teardown)

void start_monitor(u32 max_labels);
/* Until it has read so many ms of the scene, or all. */
void replay_until(double ms);
void replay_all(void);
/* Opens scene.text anew, for the monitor to print into. */
FILE *new_text(void);
void show_monitor(enum hfk_monitor_view view);
/* The sum of the metrics in scene.text whose lines begin so, in billionths. */
u64 metric(const char *start);
#define metric_count(start) (metric(start) / NS_PER_S)

#endif
