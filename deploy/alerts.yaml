# Prometheus alert rules for Berth. "promtool test rules alerts_test.yaml" tests them.
groups:
  - name: berth
    rules:
      - alert: BerthModelDown
        expr: berth_model_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            Model {{ $labels.policy }} does not load, and a heuristic answers for it. GET /v1/models has the cause.

      - alert: BerthFallingBack
        expr: sum by (policy, cause) (rate(berth_fallbacks_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Model {{ $labels.policy }} fails on some requests ({{ $labels.cause }}).

      - alert: BerthSlow
        expr: |
          histogram_quantile(0.99, sum by (route, le) (
            rate(berth_request_seconds_bucket{route=~"/v1/placements|.*/prioritize|.*/best|/v1/nova/hosts"}[5m])
          )) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One call in a hundred to {{ $labels.route }} takes half of a scheduler's time-out.

      - alert: BerthFailingRequests
        expr: |
          sum(rate(berth_request_seconds_count{code=~"5..", route!="/readyz"}[5m]))
            / sum(rate(berth_request_seconds_count[5m])) > 0.01
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of requests are refused as overload or fail.

      # In shadow mode the scheduler never sees the advice, so it cannot follow it.
      - alert: BerthAdviceIgnored
        expr: |
          sum(rate(berth_advice_total{outcome="followed"}[30m]))
            / sum(rate(berth_advice_total{outcome=~"followed|ignored"}[30m])) < 0.9
          unless on () sum(rate(berth_scheduler_calls_total{outcome="shadow"}[30m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Under 90% of tasks start where advised. Check the extender's weight.

      - alert: BerthAbstaining
        expr: |
          sum by (scheduler, outcome) (
            rate(berth_scheduler_calls_total{outcome=~"no_cluster|not_synced|cannot_answer|bad_request"}[5m])
          ) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.scheduler }} gets no advice: {{ $labels.outcome }}."

      # The time of the last call is absent until there has been one. A quiet cluster may have no pod to schedule for a
      # while after Berth restarts, so a call in the six hours before also counts. BerthSchedulerSilent waits as long.
      - alert: BerthSchedulerNeverConnected
        expr: |
          berth_scheduler_expected == 1
          unless on (job, scheduler) max_over_time(berth_scheduler_last_call_timestamp_seconds[6h])
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.scheduler }} has not called since Berth started. Check the extender's URL and credentials.

      - alert: BerthSchedulerSilent
        expr: time() - max by (job, scheduler) (berth_scheduler_last_call_timestamp_seconds) > 6 * 3600
        labels: {severity: info}
        annotations:
          summary: >-
            {{ $labels.scheduler }} has not called for 6 hours.
            kube-scheduler does not log an extender that it cannot reach.

      - alert: BerthStateStale
        expr: berth_cluster_state_age_seconds > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The state of cluster {{ $labels.cluster }} is over 5 minutes old.

      - alert: BerthInputsOutOfRange
        expr: |
          sum by (policy, feature) (rate(berth_inputs_out_of_range_total[1h]))
            / on (policy) group_left sum by (policy) (rate(berth_decisions_total[1h])) > 0.1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: >-
            {{ $labels.feature }} is often outside what {{ $labels.policy }} was trained on. Consider fine-tuning it.

  # Only one replica repacks, so these rules look at all the replicas of a job together.
  - name: berth-repack
    rules:
      - alert: BerthRepackFailing
        expr: max by (job, state) (berth_repack_state{state=~"failed|blind"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Repacking is in the state {{ $labels.state }}. GET /v1/savings has the cause.

      - alert: BerthRepackStalled
        expr: |
          sum by (job) (increase(berth_repack_rounds_total[3h])) - sum by (job) (increase(berth_repack_failed_rounds_total[3h])) < 1
          unless on (job) max_over_time(berth_repack_state{state=~"paused|closed"}[3h]) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: No round of repacking has succeeded for hours. GET /v1/savings says what holds it up.

      - alert: BerthRepackPaused
        expr: max by (job) (berth_repack_state{state="paused"}) == 1
        for: 1d
        labels: {severity: info}
        annotations:
          summary: Repacking has been paused for a day.

      - alert: BerthMovingWithoutSaving
        expr: |
          sum by (job) (increase(berth_repack_moves_total[6h])) > 50
          and sum by (job) (increase(berth_repack_freed_nodes_total[6h]))
            <= sum by (job) (increase(berth_repack_reopened_nodes_total[6h]))
        labels: {severity: warning}
        annotations:
          summary: Pods keep moving, and no node stays free. Raise --move-cost-hours or --headroom.

      - alert: BerthFreedNodesRemain
        expr: min by (job) (berth_repack_cordoned_nodes) > 0
        for: 6h
        labels: {severity: info}
        annotations:
          summary: Freed nodes have waited 6 hours to be removed. Nothing is saved until an autoscaler removes them.

      - alert: BerthMostNodesBlocked
        expr: min by (job) (berth_nodes_blocked / berth_nodes_in_use) > 0.8
        for: 6h
        labels: {severity: info}
        annotations:
          summary: Over 80% of the nodes have a pod that may not move. berth plan says which pods, and why.
