# Alerts on the state of the daemon's own monitors, and on its absence. Thresholds stay in the monitors.
# The scrape job must be named gmail-ingest. See docs/monitoring.md.
groups:
  - name: gmail-ingest
    rules:
      - alert: GmailIngestMonitorFiring
        expr: gmail_ingest_monitor_state >= 2
        annotations:
          summary: "{{ $labels.monitor }} is firing on {{ $labels.instance }} (feed: {{ $labels.source_id }})"
          description: "`gmail-ingest status` gives the cause and the remedy; see also docs/runbook.md."

      - alert: GmailIngestMonitorWarning
        expr: gmail_ingest_monitor_state == 1
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.monitor }} warns on {{ $labels.instance }} (feed: {{ $labels.source_id }})"
          description: "`gmail-ingest status` gives the cause and the remedy; see also docs/runbook.md."

      # One daemon of several, or all of them, target and all.
      - alert: GmailIngestAbsent
        expr: >-
          (up{job="gmail-ingest"} unless on (job, instance) gmail_ingest_monitor_state)
          or absent(up{job="gmail-ingest"})
        for: 5m
        labels:
          severity: SEV-1
        annotations:
          summary: "No monitor state from gmail-ingest {{ $labels.instance }}"
          description: "The daemon is down, or refuses the scrape's token. Run `systemctl status 'gmail-ingest@*'`."

      - alert: GmailIngestMonitorsStuck
        expr: changes(gmail_ingest_evaluated_timestamp_seconds[5m]) == 0
        for: 5m
        labels:
          severity: SEV-1
        annotations:
          summary: "gmail-ingest {{ $labels.instance }} answers, but no longer evaluates its monitors"
          description: "Look for monitors_not_evaluated in its log, then restart it."
