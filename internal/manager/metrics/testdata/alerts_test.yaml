# For promtool test rules. Time starts at 0, and each series has a sample a minute.
rule_files: [../../../../config/prometheus/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a failure alerts until a success, unless the feed is suspended
    interval: 1m
    input_series:
      - {series: 'daybook_feed_last_run_failed{feed_kind="Datasource", feed_namespace="shop", feed="sales"}', values: 0x4 1x9 0x20}
      - {series: 'daybook_feed_suspended{feed_kind="Datasource", feed_namespace="shop", feed="sales"}', values: 0x35}
      - {series: 'daybook_feed_last_run_failed{feed_kind="Output", feed_namespace="shop", feed="sales"}', values: 1x35}
      - {series: 'daybook_feed_suspended{feed_kind="Output", feed_namespace="shop", feed="sales"}', values: 1x35}
    alert_rule_test:
      - {alertname: DaybookFeedFailed, eval_time: 4m}
      - alertname: DaybookFeedFailed
        eval_time: 5m
        exp_alerts: &failed
          - exp_labels: &sales {severity: warning, feed_kind: Datasource, feed_namespace: shop, feed: sales}
            exp_annotations:
              summary: The last Run of Datasource shop/sales failed.
              description: The condition LastRunSucceeded gives the cause.
      - {alertname: DaybookFeedFailed, eval_time: 20m}

  - name: an alert stays the same one through a change of leader, and ends with its feed
    interval: 1m
    input_series:
      - {series: 'daybook_feed_last_run_failed{pod="a", feed_kind="Datasource", feed_namespace="shop", feed="sales"}', values: 1x4 stale}
      - {series: 'daybook_feed_last_run_failed{pod="b", feed_kind="Datasource", feed_namespace="shop", feed="sales"}', values: _x7 1x7 stale}
    alert_rule_test:
      - {alertname: DaybookFeedFailed, eval_time: 6m, exp_alerts: *failed}
      - {alertname: DaybookFeedFailed, eval_time: 8m, exp_alerts: *failed}
      - {alertname: DaybookFeedFailed, eval_time: 20m}

  - name: a missing file alerts though every Run succeeds, until it comes; not a delivery that is put right at once
    interval: 1m
    input_series:
      - {series: 'daybook_feed_last_run_failed{feed_kind="Datasource", feed_namespace="shop", feed="sales"}', values: 0x40}
      - {series: 'daybook_feed_dates_in_trouble{pod="a", feed_kind="Datasource", feed_namespace="shop", feed="sales", state="Incomplete"}', values: _x5 2x4 stale}
      - {series: 'daybook_feed_dates_in_trouble{pod="b", feed_kind="Datasource", feed_namespace="shop", feed="sales", state="Incomplete"}', values: _x12 2x12 stale}
      - {series: 'daybook_feed_dates_in_trouble{feed_kind="Output", feed_namespace="shop", feed="sales", state="Outdated"}', values: _x5 1x2 stale}
      - {series: 'daybook_feed_dates_in_trouble{feed_kind="Output", feed_namespace="shop", feed="paused", state="Missing"}', values: 1x40}
      - {series: 'daybook_feed_suspended{feed_kind="Output", feed_namespace="shop", feed="paused"}', values: 1x40}
    alert_rule_test:
      - {alertname: DaybookDaysInTrouble, eval_time: 14m}
      - alertname: DaybookDaysInTrouble
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, feed_kind: Datasource, feed_namespace: shop, feed: sales, state: Incomplete}
            exp_annotations:
              summary: 'Datasource shop/sales has days in trouble: 2 Incomplete.'
              description: kubectl daybook days datasource/sales -n shop --trouble
      - {alertname: DaybookDaysInTrouble, eval_time: 30m}

  - name: a Run that waits for a server alerts through its day, and not as one that does not start or end
    interval: 1m
    input_series:
      - {series: 'daybook_feed_active_run_info{feed_kind="Datasource", feed_namespace="shop", feed="sales", run="sales-1", phase="Waiting"}', values: 1x120}
      - {series: 'daybook_feed_next_schedule_timestamp_seconds{feed_kind="Datasource", feed_namespace="shop", feed="sales"}', values: 86400x120}
      - {series: 'daybook_feed_dates_in_trouble{feed_kind="Datasource", feed_namespace="shop", feed="sales", state="Pending"}', values: _x15 1x105}
    alert_rule_test:
      - alertname: DaybookDaysInTrouble
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, feed_kind: Datasource, feed_namespace: shop, feed: sales, state: Pending}
            exp_annotations:
              summary: 'Datasource shop/sales has days in trouble: 1 Pending.'
              description: kubectl daybook days datasource/sales -n shop --trouble
      - {alertname: DaybookRunNotStarting, eval_time: 2h}
      - {alertname: DaybookRunNotEnding, eval_time: 2h}

  - name: trouble a week after the day fell due is critical, unless the day is only outdated
    interval: 1m
    input_series:
      - {series: 'daybook_feed_trouble_oldest_timestamp_seconds{feed_kind="Datasource", feed_namespace="shop", feed="sales", state="Missing"}', values: -604510x20 stale}
      - {series: 'daybook_feed_trouble_oldest_timestamp_seconds{feed_kind="Datasource", feed_namespace="shop", feed="sales", state="Failed"}', values: 0x30}
      - {series: 'daybook_feed_trouble_oldest_timestamp_seconds{feed_kind="Output", feed_namespace="shop", feed="sales", state="Outdated"}', values: -900000x30}
    alert_rule_test:
      - {alertname: DaybookDayOverdue, eval_time: 14m}
      - alertname: DaybookDayOverdue
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, feed_kind: Datasource, feed_namespace: shop, feed: sales}
            exp_annotations:
              summary: A day of Datasource shop/sales is in trouble a week after it fell due.
              description: Once lateFor has passed, only kubectl daybook repair puts it right or dismisses it.
      - {alertname: DaybookDayOverdue, eval_time: 26m}

  - name: a stale feed alerts, unless it is suspended
    interval: 1m
    input_series:
      - {series: 'daybook_feed_stale{feed_kind="Datasource", feed_namespace="shop", feed="sales"}', values: 0x4 1x9 0x20}
      - {series: 'daybook_feed_stale{feed_kind="Datasource", feed_namespace="trial", feed="sales"}', values: 1x35}
      - {series: 'daybook_feed_suspended{feed_kind="Datasource", feed_namespace="trial", feed="sales"}', values: 1x35}
    alert_rule_test:
      - {alertname: DaybookFeedStale, eval_time: 4m}
      - alertname: DaybookFeedStale
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, feed_kind: Datasource, feed_namespace: shop, feed: sales}
            exp_annotations:
              summary: No Run of Datasource shop/sales has succeeded within staleAfter.
              description: Its latest Runs show whether they fail, wait, find nothing or are not made.
      - {alertname: DaybookFeedStale, eval_time: 20m}

  - name: a feed may wait a while for the objects that it names
    interval: 1m
    input_series:
      - {series: 'daybook_feed_ready{feed_kind="Datasource", feed_namespace="shop", feed="sales"}', values: 0x20}
      - {series: 'daybook_feed_ready{feed_kind="Datasource", feed_namespace="shop", feed="fixed"}', values: 0x10 1x10}
      - {series: 'daybook_feed_ready{feed_kind="Datasource", feed_namespace="shop", feed="paused"}', values: 0x20}
      - {series: 'daybook_feed_suspended{feed_kind="Datasource", feed_namespace="shop", feed="paused"}', values: 1x20}
    alert_rule_test:
      - {alertname: DaybookFeedNotReady, eval_time: 14m}
      - alertname: DaybookFeedNotReady
        eval_time: 15m
        exp_alerts:
          - exp_labels: *sales
            exp_annotations:
              summary: The spec of Datasource shop/sales cannot run.
              description: The condition Ready names the fault or the absent object.

  - name: Syncs and messages alert when they have failed three times in a row
    interval: 1m
    input_series:
      - {series: 'daybook_feed_book_failures{feed_kind="Datasource", feed_namespace="shop", feed="sales"}', values: 0 1 2x2 3x5 0x10}
      - {series: 'daybook_feed_notify_failures{feed_kind="Datasource", feed_namespace="shop", feed="sales"}', values: 0 1 2x2 3x5 0x10}
    alert_rule_test:
      - {alertname: DaybookBookStalled, eval_time: 4m}
      - {alertname: DaybookNotifyFailing, eval_time: 4m}
      - alertname: DaybookBookStalled
        eval_time: 5m
        exp_alerts:
          - exp_labels: *sales
            exp_annotations:
              summary: The days of Datasource shop/sales may be out of date.
              description: Its Syncs or owed deliveries keep failing. Its latest Runs give the cause.
      - alertname: DaybookNotifyFailing
        eval_time: 5m
        exp_alerts:
          - exp_labels: *sales
            exp_annotations:
              summary: A message about Datasource shop/sales cannot be sent.
              description: Its status.notified gives the cause.
      - {alertname: DaybookBookStalled, eval_time: 16m}
      - {alertname: DaybookNotifyFailing, eval_time: 16m}

  - name: a catalog that stays behind alerts, in place of the Syncs that it fails
    interval: 1m
    input_series:
      - {series: 'daybook_feed_catalog_behind{feed_kind="Datasource", feed_namespace="shop", feed="sales"}', values: 1x20 0x10}
      - {series: 'daybook_feed_book_failures{feed_kind="Datasource", feed_namespace="shop", feed="sales"}', values: 3x20 0x10}
    alert_rule_test:
      - {alertname: DaybookCatalogBehind, eval_time: 14m}
      - alertname: DaybookCatalogBehind
        eval_time: 16m
        exp_alerts:
          - exp_labels: *sales
            exp_annotations:
              summary: The catalog of Datasource shop/sales is behind its table.
              description: The condition Published gives the cause.
      - {alertname: DaybookBookStalled, eval_time: 16m}
      - {alertname: DaybookCatalogBehind, eval_time: 27m}

  - name: one Run that stays Pending alerts, but not two in a row, nor one that waits for files
    interval: 1m
    input_series:
      - {series: 'daybook_feed_active_run_info{feed_kind="Datasource", feed_namespace="shop", feed="sales", run="sales-1", phase="Pending"}', values: 1x35}
      - {series: 'daybook_feed_active_run_info{feed_kind="Datasource", feed_namespace="shop", feed="busy", run="busy-1", phase="Pending"}', values: 1x19 stale}
      - {series: 'daybook_feed_active_run_info{feed_kind="Datasource", feed_namespace="shop", feed="busy", run="busy-2", phase="Pending"}', values: _x20 1x15}
      - {series: 'daybook_feed_active_run_info{feed_kind="Datasource", feed_namespace="shop", feed="late", run="late-1", phase="Waiting"}', values: 1x35}
    alert_rule_test:
      - {alertname: DaybookRunNotStarting, eval_time: 29m}
      - alertname: DaybookRunNotStarting
        eval_time: 30m
        exp_alerts:
          - exp_labels: &run {severity: warning, feed_kind: Datasource, feed_namespace: shop, feed: sales, run: sales-1}
            exp_annotations:
              summary: Run shop/sales-1 has been the active one for 30 minutes and has not started.
              description: The condition Succeeded says what it lacks.

  - name: a Run alerts past its own timeout, however long that is
    interval: 1m
    input_series:
      - {series: 'daybook_feed_active_run_info{feed_kind="Datasource", feed_namespace="shop", feed="sales", run="sales-1", phase="Running"}', values: 1x30}
      - {series: 'daybook_feed_active_run_deadline_timestamp_seconds{feed_kind="Datasource", feed_namespace="shop", feed="sales"}', values: 590x30}
      - {series: 'daybook_feed_active_run_info{feed_kind="Datasource", feed_namespace="shop", feed="long", run="long-1", phase="Running"}', values: 1x30}
      - {series: 'daybook_feed_active_run_deadline_timestamp_seconds{feed_kind="Datasource", feed_namespace="shop", feed="long"}', values: 7200x30}
    alert_rule_test:
      - {alertname: DaybookRunNotEnding, eval_time: 24m}
      - alertname: DaybookRunNotEnding
        eval_time: 25m
        exp_alerts: &notEnding
          - exp_labels: *run
            exp_annotations:
              summary: Run shop/sales-1 should have ended 15 minutes ago, and holds up later Runs.
              description: Look for a pod that does not stop, as on a node that is lost.

  - name: a deleted Run that is still the active one alerts
    interval: 1m
    input_series:
      - {series: 'daybook_feed_active_run_info{feed_kind="Datasource", feed_namespace="shop", feed="sales", run="sales-1", phase="Deleted"}', values: 1x20}
    alert_rule_test:
      - {alertname: DaybookRunNotEnding, eval_time: 14m}
      - {alertname: DaybookRunNotEnding, eval_time: 15m, exp_alerts: *notEnding}

  - name: a time with no Run alerts, but not behind an active Run, nor when each sample is a little old
    interval: 1m
    input_series:
      - {series: 'daybook_feed_next_schedule_timestamp_seconds{feed_kind="Datasource", feed_namespace="shop", feed="sales"}', values: 300x30}
      - {series: 'daybook_feed_next_schedule_timestamp_seconds{feed_kind="Datasource", feed_namespace="shop", feed="long"}', values: 300x30}
      - {series: 'daybook_feed_active_run_info{feed_kind="Datasource", feed_namespace="shop", feed="long", run="long-1", phase="Running"}', values: 1x30}
      - {series: 'daybook_feed_next_schedule_timestamp_seconds{feed_kind="Datasource", feed_namespace="shop", feed="minutely"}', values: -20+60x30}
    alert_rule_test:
      - {alertname: DaybookScheduleOverdue, eval_time: 19m}
      - alertname: DaybookScheduleOverdue
        eval_time: 20m
        exp_alerts:
          - exp_labels: *sales
            exp_annotations:
              summary: A scheduled time of Datasource shop/sales has had no Run for 15 minutes.
              description: Look for a RunNotCreated Event, and at the manager's log.

  - name: replicas that do not lead alert, but not a handover
    interval: 1m
    input_series:
      - {series: 'daybook_leader{pod="a"}', values: 1x4 stale}
      - {series: 'daybook_leader{pod="b"}', values: 0x6 1x7 0x10}
    alert_rule_test:
      - {alertname: DaybookNoLeader, eval_time: 6m}
      - {alertname: DaybookNoLeader, eval_time: 19m}
      - alertname: DaybookNoLeader
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No Daybook manager leads, or none is scraped.
              description: Without a leader no Run starts, and the other alerts are silent.
