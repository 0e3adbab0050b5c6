# SPDX-License-Identifier: GPL-2.0
# Prometheus's alerting rules for "hfkread monitor": see Documentation/reference/monitor.md.
groups:
  - name: hfk
    rules:
      - alert: HfkLongStall
        expr: >-
          increase(hfk_job_delay_seconds_count[10m])
          > ignoring (le) increase(hfk_job_delay_seconds_bucket{le="0.1"}[10m])
        labels:
          severity: warning
        annotations:
          summary: Host paging delayed a GPU job on {{ $labels.instance }} by more than 100 ms.
          description: Run "hfkread report" on the latest capture in the monitor's --dir.

      - alert: HfkRingsStarved
        expr: rate(hfk_delay_seconds_total[10m]) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Host paging costs {{ $labels.process }} on {{ $labels.instance }} more than 5% of its time.
          description: hfk_paging_seconds_total names the cause.

      - alert: HfkShortOfCpu
        expr: rate(hfk_gap_seconds_total{kind=~"cpu-wait|cpu-quota"}[10m]) > 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: On {{ $labels.instance }}, {{ $labels.process }} waits for a CPU between its GPU jobs.
          description: If the kind is "cpu-quota", raise cpu.max of its cgroup. Otherwise other work has the CPUs.

      - alert: HfkEventsLost
        expr: increase(hfk_lost_events_total[10m]) > 0
        labels:
          severity: info
        annotations:
          summary: hfk loses events on {{ $labels.instance }}, and may miss stalls.
          description: Start the monitor with a larger --ring-size.

      - alert: HfkJobsUnjudged
        expr: increase(hfk_unjudged_jobs_total{reason="limit"}[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: hfk has passed a limit on {{ $labels.instance }}, and leaves jobs unjudged.
          description: Restart the monitor.

      - alert: HfkCallsUntraced
        expr: increase(hfk_untraced_processes_total{reason=~"limit|forbidden"}[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: hfk does not trace some calls of CUDA, HIP or GL on {{ $labels.instance }}.
          description: If the reason is "limit", too many copies of runtimes are in use at once. Otherwise give it CAP_SYS_ADMIN.

      - alert: HfkPreloadMissing
        expr: increase(hfk_untraced_processes_total{reason="no-preload"}[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: hfk cannot see the calls of some CUDA or HIP processes on {{ $labels.instance }}.
          description: Give those jobs libhfk-preload.so, or let the monitor place breakpoints with "--calls auto".

      - alert: HfkBlind
        expr: hfk_source_attached{source=~"paging|fences"} == 0
        labels:
          severity: warning
        annotations:
          summary: hfk cannot see {{ $labels.source }} on {{ $labels.instance }}.
          description: Run "hfkread doctor" there.

      - alert: HfkCaptureFailed
        expr: increase(hfk_captures_total{result="failed"}[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: hfk could not save a capture on {{ $labels.instance }}.
          description: The monitor's log says why. Its --dir may be full or missing.

      # Whatever the scrape job is called: a target that has served hfk's metrics within a day.
      - alert: HfkMonitorDown
        expr: up == 0 and on (job, instance) last_over_time(hfk_build_info[1d])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The monitor on {{ $labels.instance }} does not answer.
          description: No stall there is recorded meanwhile.
