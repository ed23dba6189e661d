# Unit tests of alerts.yaml, for "promtool test rules". A series has a sample a minute: "0+60x20" is 0, 60, … 1200.
rule_files: [alerts.yaml]
tests:
  - name: a model that does not load
    interval: 1m
    input_series:
      - {series: 'berth_model_ready{policy="pack"}', values: 0x10}
      - {series: 'berth_model_ready{policy="queue"}', values: 1x10}
    alert_rule_test:
      - {alertname: BerthModelDown, eval_time: 4m}
      - alertname: BerthModelDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, policy: pack}
            exp_annotations:
              summary: Model pack does not load, and a heuristic answers for it. GET /v1/models has the cause.

  - name: a model that fails for 20 minutes, and then recovers
    interval: 1m
    input_series:
      - {series: 'berth_fallbacks_total{policy="pack", cause="error"}', values: 0+1x20 20x20}
    alert_rule_test:
      - {alertname: BerthFallingBack, eval_time: 30m}
      - alertname: BerthFallingBack
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, policy: pack, cause: error}
            exp_annotations: {summary: Model pack fails on some requests (error).}

  - name: slow calls, which are 10% of the extender's, 0.5% of placements and all plans
    interval: 1m
    input_series:
      - {series: 'berth_request_seconds_bucket{route="/v1/kubernetes/prioritize", le="0.1"}', values: 0+900x20}
      - {series: 'berth_request_seconds_bucket{route="/v1/kubernetes/prioritize", le="1"}', values: 0+1000x20}
      - {series: 'berth_request_seconds_bucket{route="/v1/kubernetes/prioritize", le="+Inf"}', values: 0+1000x20}
      - {series: 'berth_request_seconds_bucket{route="/v1/placements", le="0.1"}', values: 0+995x20}
      - {series: 'berth_request_seconds_bucket{route="/v1/placements", le="1"}', values: 0+1000x20}
      - {series: 'berth_request_seconds_bucket{route="/v1/placements", le="+Inf"}', values: 0+1000x20}
      - {series: 'berth_request_seconds_bucket{route="/v1/plans", le="1"}', values: 0x20}
      - {series: 'berth_request_seconds_bucket{route="/v1/plans", le="+Inf"}', values: 0+10x20}
    alert_rule_test:
      - {alertname: BerthSlow, eval_time: 5m}
      - alertname: BerthSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, route: /v1/kubernetes/prioritize}
            exp_annotations:
              summary: One call in a hundred to /v1/kubernetes/prioritize takes half of a scheduler's time-out.

  - name: failures that rise from 1 to 50 in about 1,200 requests, beside failed probes and bad requests
    interval: 1m
    input_series:
      - {series: 'berth_request_seconds_count{route="/v1/placements", code="200"}', values: 0+1000x40}
      - {series: 'berth_request_seconds_count{route="/v1/placements", code="400"}', values: 0+100x40}
      - {series: 'berth_request_seconds_count{route="/readyz", code="503"}', values: 0+100x40}
      - {series: 'berth_request_seconds_count{route="/v1/placements", code="503"}', values: 0+1x20 70+50x20}
    alert_rule_test:
      - {alertname: BerthFailingRequests, eval_time: 20m}
      - alertname: BerthFailingRequests
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Over 1% of requests are refused as overload or fail.}

  - name: advice that is followed 95 times in 100, and later 95 times in 195
    interval: 1m
    input_series:
      - {series: 'berth_advice_total{outcome="followed"}', values: 0+95x120}
      - {series: 'berth_advice_total{outcome="ignored"}', values: 0+5x60 400+100x60}
      - {series: 'berth_advice_total{outcome="released"}', values: 0+100x120}
    alert_rule_test:
      - {alertname: BerthAdviceIgnored, eval_time: 60m}
      - alertname: BerthAdviceIgnored
        eval_time: 120m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Under 90% of tasks start where advised. Check the extender's weight.}

  - name: advice in shadow mode
    interval: 1m
    input_series:
      - {series: 'berth_advice_total{outcome="followed"}', values: 0+1x60}
      - {series: 'berth_advice_total{outcome="ignored"}', values: 0+99x60}
      - {series: 'berth_scheduler_calls_total{scheduler="kubernetes", outcome="shadow"}', values: 0+100x60}
    alert_rule_test:
      - {alertname: BerthAdviceIgnored, eval_time: 60m}
      - {alertname: BerthAbstaining, eval_time: 60m}

  - name: one scheduler with no cluster, and one whose pods are not all selected
    interval: 1m
    input_series:
      - {series: 'berth_scheduler_calls_total{scheduler="nova", outcome="no_cluster"}', values: 0+1x20}
      - {series: 'berth_scheduler_calls_total{scheduler="kubernetes", outcome="advised"}', values: 0+1x20}
      - {series: 'berth_scheduler_calls_total{scheduler="kubernetes", outcome="not_selected"}', values: 0+1x20}
    alert_rule_test:
      - alertname: BerthAbstaining
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, scheduler: nova, outcome: no_cluster}
            exp_annotations: {summary: "nova gets no advice: no_cluster."}

  - name: a scheduler that first calls after 40 minutes, while another has called all along
    interval: 1m
    input_series:
      - {series: 'berth_scheduler_expected{scheduler="kubernetes"}', values: 1x60}
      - {series: 'berth_scheduler_last_call_timestamp_seconds{scheduler="kubernetes"}', values: _x40 2400x20}
      - {series: 'berth_scheduler_last_call_timestamp_seconds{scheduler="nova"}', values: 0+60x60}
    alert_rule_test:
      - {alertname: BerthSchedulerNeverConnected, eval_time: 29m}
      - {alertname: BerthSchedulerNeverConnected, eval_time: 40m}
      - alertname: BerthSchedulerNeverConnected
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, scheduler: kubernetes}
            exp_annotations: &neverConnected
              summary: kubernetes has not called since Berth started. Check the extender's URL and credentials.

  - name: a Berth that restarts under a new name after 10 minutes, and is not called again
    interval: 1m
    input_series:
      - {series: 'berth_scheduler_last_call_timestamp_seconds{scheduler="kubernetes", instance="old"}', values: 60x9}
      - {series: 'berth_scheduler_expected{scheduler="kubernetes", instance="new"}', values: _x10 1x420}
    alert_rule_test:
      - {alertname: BerthSchedulerNeverConnected, eval_time: 6h}
      - alertname: BerthSchedulerNeverConnected
        eval_time: 7h
        exp_alerts:
          - exp_labels: {severity: warning, scheduler: kubernetes, instance: new}
            exp_annotations: *neverConnected

  - name: a scheduler whose last call was in the first minute
    interval: 1m
    input_series:
      - {series: 'berth_scheduler_last_call_timestamp_seconds{scheduler="kubernetes"}', values: 30x370}
    alert_rule_test:
      - {alertname: BerthSchedulerSilent, eval_time: 6h}
      - alertname: BerthSchedulerSilent
        eval_time: 6h1m
        exp_alerts:
          - exp_labels: {severity: info, scheduler: kubernetes}
            exp_annotations:
              summary: >-
                kubernetes has not called for 6 hours. kube-scheduler does not log an extender that it cannot reach.

  - name: a cluster that is no longer updated, whose age passes 300 seconds in the sixth minute
    interval: 1m
    input_series:
      - {series: 'berth_cluster_state_age_seconds{cluster="east"}', values: 0+60x20}
      - {series: 'berth_cluster_state_age_seconds{cluster="west"}', values: 1x20}
    alert_rule_test:
      - {alertname: BerthStateStale, eval_time: 10m}
      - alertname: BerthStateStale
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: east}
            exp_annotations: {summary: The state of cluster east is over 5 minutes old.}

  - name: features that are out of range in 20 and in 5 of 100 decisions
    interval: 1m
    input_series:
      - {series: 'berth_decisions_total{policy="pack"}', values: 0+100x70}
      - {series: 'berth_inputs_out_of_range_total{policy="pack", feature="size"}', values: 0+20x70}
      - {series: 'berth_inputs_out_of_range_total{policy="pack", feature="age"}', values: 0+5x70}
    alert_rule_test:
      - {alertname: BerthInputsOutOfRange, eval_time: 30m}
      - alertname: BerthInputsOutOfRange
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: info, policy: pack, feature: size}
            exp_annotations: {summary: size is often outside what pack was trained on. Consider fine-tuning it.}

  - name: rounds that fail for 20 minutes
    interval: 1m
    input_series:
      - {series: 'berth_repack_state{state="failed"}', values: 1x20 0x20}
    alert_rule_test:
      - {alertname: BerthRepackFailing, eval_time: 25m}
      - alertname: BerthRepackFailing
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, state: failed}
            exp_annotations:
              summary: Repacking is in the state failed. GET /v1/savings has the cause.

  - name: a job whose rounds stop after an hour, and one that is paused
    interval: 1m
    input_series:
      - {series: 'berth_repack_rounds_total{job="a"}', values: 0+1x60 60x300}
      - {series: 'berth_repack_failed_rounds_total{job="a"}', values: 0x360}
      - {series: 'berth_repack_rounds_total{job="b"}', values: 0x360}
      - {series: 'berth_repack_failed_rounds_total{job="b"}', values: 0x360}
      - {series: 'berth_repack_state{job="b", state="paused"}', values: 1x360}
    alert_rule_test:
      - {alertname: BerthRepackStalled, eval_time: 4h}
      - alertname: BerthRepackStalled
        eval_time: 5h30m
        exp_alerts:
          - exp_labels: {severity: warning, job: a}
            exp_annotations:
              summary: No round of repacking has succeeded for hours. GET /v1/savings says what holds it up.

  - name: a pause that was forgotten
    interval: 1m
    input_series:
      - {series: 'berth_repack_state{state="paused"}', values: 1x1500}
    alert_rule_test:
      - {alertname: BerthRepackPaused, eval_time: 23h}
      - alertname: BerthRepackPaused
        eval_time: 24h1m
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: Repacking has been paused for a day.

  - name: a job whose freed nodes are all given back, and one whose are not
    interval: 1m
    input_series:
      - {series: 'berth_repack_moves_total{job="a"}', values: 0+1x60}
      - {series: 'berth_repack_freed_nodes_total{job="a"}', values: 0+1x60}
      - {series: 'berth_repack_reopened_nodes_total{job="a"}', values: 0+1x60}
      - {series: 'berth_repack_moves_total{job="b"}', values: 0+1x60}
      - {series: 'berth_repack_freed_nodes_total{job="b"}', values: 0+1x60}
      - {series: 'berth_repack_reopened_nodes_total{job="b"}', values: 0x60}
    alert_rule_test:
      - {alertname: BerthMovingWithoutSaving, eval_time: 30m}
      - alertname: BerthMovingWithoutSaving
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, job: a}
            exp_annotations:
              summary: Pods keep moving, and no node stays free. Raise --move-cost-hours or --headroom.

  - name: freed nodes that nothing removes
    interval: 1m
    input_series:
      - {series: 'berth_repack_cordoned_nodes', values: 2x370}
    alert_rule_test:
      - {alertname: BerthFreedNodesRemain, eval_time: 5h}
      - alertname: BerthFreedNodesRemain
        eval_time: 6h1m
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: Freed nodes have waited 6 hours to be removed. Nothing is saved until an autoscaler removes them.

  - name: 9 of 10 nodes that are blocked
    interval: 1m
    input_series:
      - {series: 'berth_nodes_blocked', values: 9x370}
      - {series: 'berth_nodes_in_use', values: 10x370}
    alert_rule_test:
      - {alertname: BerthMostNodesBlocked, eval_time: 5h}
      - alertname: BerthMostNodesBlocked
        eval_time: 6h1m
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: Over 80% of the nodes have a pod that may not move. berth plan says which pods, and why.
