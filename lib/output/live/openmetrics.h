/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * Metrics, as OpenMetrics 1.0 or in Prometheus's text format.
 * Documentation/reference/monitor.md lists them.
 */
#ifndef HFK_OUTPUT_LIVE_OPENMETRICS_H
#define HFK_OUTPUT_LIVE_OPENMETRICS_H

#include "views/live/live_analysis.h"
#include "output/live/flight.h"

/* @captures is NULL without a flight recorder. */
void hfk_print_metrics(const struct hfk_live_analysis *live,
		       const struct hfk_flight_counts *captures, bool is_open, FILE *out);

#endif
