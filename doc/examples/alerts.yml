# Prometheus alerts for a scrape job named runledger. doc/operations.md says what to do about each.
groups:
  - name: runledger
    rules:
      - alert: RunledgerDown
        expr: up{job="runledger"} == 0
        for: 2m
        labels: { severity: page }
        annotations: { summary: '{{ $labels.instance }} is down, or cannot reach its log.' }

      - alert: RunledgerFailing
        expr: sum(increase(runledger_responses_total{status="500"}[10m])) > 0
        labels: { severity: ticket }
        annotations: { summary: 'Requests failed. The logs of the api have the cause.' }

      - alert: RunledgerRefusing
        expr: sum(rate(runledger_responses_total{status=~"429|503"}[5m])) / sum(rate(runledger_responses_total[5m])) > 0.05
        for: 5m
        labels: { severity: page }
        annotations: { summary: 'More than 5% of requests are told to come back later.' }

      - alert: RunledgerSlowAppends
        expr: histogram_quantile(0.99, sum by (le) (rate(runledger_append_duration_seconds_bucket[5m]))) > 0.5
        for: 10m
        labels: { severity: ticket }
        annotations: { summary: 'One append in a hundred takes more than half a second.' }

      - alert: RunledgerProjectionLag
        expr: max(runledger_projection_lag_seconds) > 60
        for: 5m
        labels: { severity: page }
        annotations: { summary: 'The work queue, timers and lists are over a minute behind the log.' }

      - alert: RunledgerParkedTasks
        expr: max(runledger_parked_tasks) > 0
        labels: { severity: ticket }
        annotations: { summary: 'A read model could not project {{ $value }} tasks.' }

      - alert: RunledgerStuckTasks
        expr: max by (reason) (runledger_stuck_tasks) > 0
        for: 30m
        labels: { severity: ticket }
        annotations: { summary: '{{ $value }} tasks are stuck with {{ $labels.reason }}.' }

      - alert: RunledgerUnsealed
        expr: max(runledger_unsealed_age_seconds) > 300
        labels: { severity: ticket }
        annotations: { summary: 'Records have waited more than five minutes for a seal.' }

      - alert: RunledgerSealBroken
        expr: max(runledger_sealing_halted) > 0 or max(runledger_seal_refused_streams) > 0
        labels: { severity: page }
        annotations: { summary: 'The log no longer extends what was sealed.' }
