# Untried: this has never been applied to a Datadog account.
# Alerts on the state of the daemon's own monitors, and on its absence. Thresholds stay in the monitors.
# The Agent's OpenMetrics check must collect the metric; see docs/monitoring.md.

terraform {
  required_providers {
    datadog = {
      source  = "DataDog/datadog"
      version = ">= 3.0, < 5.0"
    }
  }
}

variable "notify" {
  description = "Whom Datadog tells, such as @slack-press-ops."
  type        = string
}

resource "datadog_monitor" "gmail_ingest_state" {
  name    = "gmail-ingest: {{monitor.name}} is firing ({{source_id.name}})"
  type    = "metric alert"
  query   = "max(last_1m):max:gmail_ingest.monitor_state{*} by {host,endpoint,monitor,severity,source_id} >= 2"
  message = "[{{severity.name}}] `gmail-ingest status` on {{host.name}} gives the cause and the remedy. ${var.notify}"
  tags    = ["service:gmail-ingest"]

  # These are the metric's codes for the two levels.
  monitor_thresholds {
    warning  = 1
    critical = 2
  }

  require_full_window = false
}

# Apart from the monitor above, so that a dead daemon is one notification and not one for each of its monitors.
resource "datadog_monitor" "gmail_ingest_absent" {
  name    = "gmail-ingest: no monitor state from {{host.name}}"
  type    = "metric alert"
  query   = "max(last_5m):max:gmail_ingest.monitor_state{*} by {host,endpoint} < 0"
  message = "[SEV-1] The daemon is down, or refuses the Agent's token. Check its systemd unit. ${var.notify}"
  tags    = ["service:gmail-ingest"]

  # The state is never below 0, so only its absence alerts.
  monitor_thresholds {
    critical = 0
  }

  notify_no_data      = true
  no_data_timeframe   = 10
  require_full_window = false
}
