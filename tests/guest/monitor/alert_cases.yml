# SPDX-License-Identifier: GPL-2.0
# For "promtool test rules". Each alert fires for the host "sick", and none for "well".
rule_files: [../../../tools/dashboards/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'hfk_job_delay_seconds_count{instance="sick"}', values: 0x25 1x10 }
      - { series: 'hfk_job_delay_seconds_bucket{instance="sick",le="0.1"}', values: 0x35 }
      - { series: 'hfk_job_delay_seconds_count{instance="well"}', values: 0+9x35 }
      - { series: 'hfk_job_delay_seconds_bucket{instance="well",le="0.1"}', values: 0+9x35 }
      - { series: 'hfk_delay_seconds_total{instance="sick",process="train"}', values: 0+4x35 }
      - { series: 'hfk_delay_seconds_total{instance="well",process="train"}', values: 0+2x35 }
      - { series: 'hfk_delay_seconds_total{instance="well",process="serve"}', values: 0+2x35 }
      - { series: 'hfk_delay_max_seconds_total{instance="well",process="train"}', values: 0+30x35 }
      - { series: 'hfk_gap_seconds_total{instance="sick",kind="cpu-quota"}', values: 0+30x35 }
      - { series: 'hfk_gap_seconds_total{instance="well",kind="device"}', values: 0+50x35 }
      - { series: 'hfk_lost_events_total{instance="sick"}', values: 0x25 7x10 }
      - { series: 'hfk_lost_events_total{instance="well"}', values: 7x35 }
      - { series: 'hfk_unjudged_jobs_total{instance="sick",reason="limit"}', values: 0+1x35 }
      - { series: 'hfk_unjudged_jobs_total{instance="well",reason="unwatched"}', values: 0+1x35 }
      - { series: 'hfk_untraced_processes_total{instance="sick",reason="limit"}', values: 0x5 1x30 }
      - { series: 'hfk_untraced_processes_total{instance="well",reason="late"}', values: 0x5 1x30 }
      - { series: 'hfk_untraced_processes_total{instance="sick",reason="no-preload"}', values: 0x5 1x30 }
      - { series: 'hfk_source_attached{instance="sick",source="paging"}', values: 0x35 }
      - { series: 'hfk_source_attached{instance="well",source="paging"}', values: 1x35 }
      - { series: 'hfk_source_attached{instance="well",source="numa"}', values: 0x35 }
      - { series: 'hfk_captures_total{instance="sick",result="failed"}', values: 0x5 1x30 }
      - { series: 'hfk_captures_total{instance="well",result="saved"}', values: 0x5 1x30 }
      - { series: 'hfk_build_info{instance="sick",job="gpus"}', values: 1x10 }
      - { series: 'up{instance="sick",job="gpus"}', values: 1x10 0x25 }
      - { series: 'up{instance="well",job="another"}', values: 1x10 0x25 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="HfkLongStall",instance="sick"}', value: 1 }
          - { labels: '{alertname="HfkRingsStarved",instance="sick"}', value: 1 }
          - { labels: '{alertname="HfkShortOfCpu",instance="sick"}', value: 1 }
          - { labels: '{alertname="HfkEventsLost",instance="sick"}', value: 1 }
          - { labels: '{alertname="HfkJobsUnjudged",instance="sick"}', value: 1 }
          - { labels: '{alertname="HfkCallsUntraced",instance="sick"}', value: 1 }
          - { labels: '{alertname="HfkPreloadMissing",instance="sick"}', value: 1 }
          - { labels: '{alertname="HfkBlind",instance="sick"}', value: 1 }
          - { labels: '{alertname="HfkCaptureFailed",instance="sick"}', value: 1 }
          - { labels: '{alertname="HfkMonitorDown",instance="sick"}', value: 1 }
