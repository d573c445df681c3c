rule_files: [../../monitoring/prometheus-rules.yml]
tests:
  - name: a monitor warns, fires and recovers
    interval: 1m
    input_series:
      - {series: 'up{job="gmail-ingest", instance="a"}', values: 1x20}
      - {series: 'gmail_ingest_evaluated_timestamp_seconds{job="gmail-ingest", instance="a"}', values: 0+60x20}
      - series: 'gmail_ingest_monitor_state{job="gmail-ingest", instance="a", monitor="m", severity="SEV-2"}'
        values: 0 1 2 0x17
    promql_expr_test:
      - expr: &firing sum by (alertname, instance, severity) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: [{labels: '{alertname="GmailIngestMonitorWarning", instance="a", severity="warning"}', value: 1}]
      - expr: *firing
        eval_time: 2m
        exp_samples: [{labels: '{alertname="GmailIngestMonitorFiring", instance="a", severity="SEV-2"}', value: 1}]
      - {expr: *firing, eval_time: 20m, exp_samples: []}

  - name: one daemon dies, and the other stops evaluating
    interval: 1m
    input_series:
      - {series: 'up{job="gmail-ingest", instance="a"}', values: 1 0x20}
      - {series: 'gmail_ingest_monitor_state{job="gmail-ingest", instance="a"}', values: 0 stale}
      - {series: 'up{job="gmail-ingest", instance="b"}', values: 1x20}
      - {series: 'gmail_ingest_monitor_state{job="gmail-ingest", instance="b"}', values: 0x20}
      - {series: 'gmail_ingest_evaluated_timestamp_seconds{job="gmail-ingest", instance="b"}', values: 0 60x20}
    promql_expr_test:
      - {expr: *firing, eval_time: 3m, exp_samples: []}
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="GmailIngestAbsent", instance="a", severity="SEV-1"}', value: 1}
          - {labels: '{alertname="GmailIngestMonitorsStuck", instance="b", severity="SEV-1"}', value: 1}

  - name: nothing is scraped at all
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples: [{labels: '{alertname="GmailIngestAbsent", severity="SEV-1"}', value: 1}]
