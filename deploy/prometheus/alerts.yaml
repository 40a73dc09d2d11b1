# For a scrape job named "countersign". The metrics name no workspace or channel: /readyz tells the admin which, and why.
groups:
  - name: countersign
    rules:
      - alert: CountersignDown
        expr: up{job="countersign"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: CountersignStoreFailed
        expr: countersign_workspaces{state="store_failed"} > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A store cannot be written, so its workspace takes no messages. Check the disk or the database.
      - alert: CountersignWorkspaceDown
        expr: sum without (state) (countersign_workspaces{state=~"broken|starting"}) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A workspace is not running. /readyz with the admin token says why.
      - alert: CountersignChannelDown
        expr: sum without (state) (countersign_channels{state!="connected"}) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: A channel is not receiving. /readyz with the admin token says why.
      - alert: CountersignSendsStuck
        expr: min_over_time(countersign_queue_depth{queue="sends"}[15m]) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The queue of outgoing messages does not empty.
      - alert: CountersignSendsFailing
        expr: increase(countersign_send_failures_total[15m]) > 5
        labels: { severity: warning }
        annotations:
          summary: Messages are being given up on. See `countersign audit --event undelivered`.
      - alert: CountersignCardsUnseen
        expr: increase(countersign_questions_closed_total{outcome="dropped"}[1h]) > 0
        labels: { severity: warning }
        annotations:
          summary: A card could not be shown to its sponsor, who may have blocked the bot.
      - alert: CountersignTurnsFailing
        expr: >-
          increase(countersign_turn_failures_total[15m]) > 5
          and increase(countersign_turn_failures_total[15m]) / increase(countersign_turn_seconds_count[15m]) > 0.5
        labels: { severity: warning }
        annotations:
          summary: Most turns are failing. Look in the log for the model's or the agent's errors.
      - alert: CountersignCommitsSlow
        expr: histogram_quantile(0.9, rate(countersign_commit_seconds_bucket[10m])) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One commit in ten takes over 250 ms, and every reply waits for two.
