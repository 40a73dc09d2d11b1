# promtool test rules deploy/prometheus/alerts.test.yaml
rule_files: [alerts.yaml]

tests:
  - name: a busy and healthy gateway raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="countersign"}', values: 1+0x60 }
      - { series: 'countersign_workspaces{state="starting"}', values: 1 0+0x59 }
      - { series: 'countersign_channels{state="connected"}', values: 2+0x60 }
      - { series: 'countersign_channels{state="retrying"}', values: 0+0x56 1+0x3 }
      - { series: 'countersign_queue_depth{queue="sends"}', values: 0+0x50 3+0x9 }
      - { series: countersign_turn_failures_total, values: 0+1x60 }
      - { series: countersign_turn_seconds_count, values: 0+20x60 }
      - { series: 'countersign_commit_seconds_bucket{le="0.25"}', values: 0+99x60 }
      - { series: 'countersign_commit_seconds_bucket{le="+Inf"}', values: 0+100x60 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 1h, exp_samples: [] }

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - { series: 'up{job="countersign"}', values: 0+0x60 }
      - { series: 'countersign_workspaces{state="store_failed"}', values: 1+0x60 }
      - { series: 'countersign_workspaces{state="broken"}', values: 1+0x60 }
      - { series: 'countersign_channels{state="stopped"}', values: 1+0x60 }
      - { series: 'countersign_queue_depth{queue="sends"}', values: 4+1x60 }
      - { series: countersign_send_failures_total, values: 0+1x60 }
      - { series: 'countersign_questions_closed_total{outcome="dropped"}', values: 0+0x30 1+0x29 }
      - { series: countersign_turn_failures_total, values: 0+2x60 }
      - { series: countersign_turn_seconds_count, values: 0+3x60 }
      - { series: 'countersign_commit_seconds_bucket{le="0.25"}', values: 0+50x60 }
      - { series: 'countersign_commit_seconds_bucket{le="1.0"}', values: 0+100x60 }
      - { series: 'countersign_commit_seconds_bucket{le="+Inf"}', values: 0+100x60 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertstate="firing"})', eval_time: 1h, exp_samples: [{ labels: "{}", value: 9 }] }
