# Prometheus rules for Daybook. docs/operations/monitoring.md says what to do about each alert.
#
# Every rule drops the scrape target's labels, so that an alert stays the same one when the other replica takes the
# lead. Those on a feed's state look back five minutes, which bridges the moment when no replica leads.
groups:
  - name: daybook
    rules:
      - alert: DaybookFeedFailed
        expr: |
          max by (feed_kind, feed_namespace, feed) (max_over_time(daybook_feed_last_run_failed[5m])) == 1
          unless on (feed_kind, feed_namespace, feed) max_over_time(daybook_feed_suspended[5m]) == 1
        labels:
          severity: warning
        annotations:
          summary: The last Run of {{ $labels.feed_kind }} {{ $labels.feed_namespace }}/{{ $labels.feed }} failed.
          description: The condition LastRunSucceeded gives the cause.

      - alert: DaybookDaysInTrouble
        expr: |
          max by (feed_kind, feed_namespace, feed, state) (max_over_time(daybook_feed_dates_in_trouble[5m])) > 0
          unless on (feed_kind, feed_namespace, feed) max_over_time(daybook_feed_suspended[5m]) == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.feed_kind }} {{ $labels.feed_namespace }}/{{ $labels.feed }} has days in trouble: {{ $value }} {{ $labels.state }}.'
          description: kubectl daybook days {{ $labels.feed_kind | toLower }}/{{ $labels.feed }} -n {{ $labels.feed_namespace }} --trouble

      # A week is half of lateFor's default. A day may turn Outdated long after it fell due, so its age says little.
      - alert: DaybookDayOverdue
        expr: |
          min by (feed_kind, feed_namespace, feed) (
            min_over_time(daybook_feed_trouble_oldest_timestamp_seconds{state!="Outdated"}[5m])
          ) < time() - 7 * 86400
          unless on (feed_kind, feed_namespace, feed) max_over_time(daybook_feed_suspended[5m]) == 1
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: A day of {{ $labels.feed_kind }} {{ $labels.feed_namespace }}/{{ $labels.feed }} is in trouble a week after it fell due.
          description: Once lateFor has passed, only kubectl daybook repair puts it right or dismisses it.

      - alert: DaybookFeedStale
        expr: |
          max by (feed_kind, feed_namespace, feed) (max_over_time(daybook_feed_stale[5m])) == 1
          unless on (feed_kind, feed_namespace, feed) max_over_time(daybook_feed_suspended[5m]) == 1
        labels:
          severity: critical
        annotations:
          summary: No Run of {{ $labels.feed_kind }} {{ $labels.feed_namespace }}/{{ $labels.feed }} has succeeded within staleAfter.
          description: Its latest Runs show whether they fail, wait, find nothing or are not made.

      - alert: DaybookFeedNotReady
        expr: |
          max by (feed_kind, feed_namespace, feed) (max_over_time(daybook_feed_ready[5m])) == 0
          unless on (feed_kind, feed_namespace, feed) max_over_time(daybook_feed_suspended[5m]) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The spec of {{ $labels.feed_kind }} {{ $labels.feed_namespace }}/{{ $labels.feed }} cannot run.
          description: The condition Ready names the fault or the absent object.

      - alert: DaybookBookStalled
        expr: |
          max by (feed_kind, feed_namespace, feed) (max_over_time(daybook_feed_book_failures[5m])) >= 3
          unless on (feed_kind, feed_namespace, feed) max_over_time(daybook_feed_catalog_behind[5m]) == 1
          unless on (feed_kind, feed_namespace, feed) max_over_time(daybook_feed_suspended[5m]) == 1
        labels:
          severity: warning
        annotations:
          summary: The days of {{ $labels.feed_kind }} {{ $labels.feed_namespace }}/{{ $labels.feed }} may be out of date.
          description: Its Syncs or owed deliveries keep failing. Its latest Runs give the cause.

      - alert: DaybookCatalogBehind
        expr: |
          max by (feed_kind, feed_namespace, feed) (max_over_time(daybook_feed_catalog_behind[5m])) == 1
          unless on (feed_kind, feed_namespace, feed) max_over_time(daybook_feed_suspended[5m]) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The catalog of {{ $labels.feed_kind }} {{ $labels.feed_namespace }}/{{ $labels.feed }} is behind its table.
          description: The condition Published gives the cause.

      - alert: DaybookNotifyFailing
        expr: |
          max by (feed_kind, feed_namespace, feed) (max_over_time(daybook_feed_notify_failures[5m])) >= 3
        labels:
          severity: warning
        annotations:
          summary: A message about {{ $labels.feed_kind }} {{ $labels.feed_namespace }}/{{ $labels.feed }} cannot be sent.
          description: Its status.notified gives the cause.

      - alert: DaybookRunNotStarting
        expr: |
          max by (feed_kind, feed_namespace, feed, run) (daybook_feed_active_run_info{phase="Pending"})
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Run {{ $labels.feed_namespace }}/{{ $labels.run }} has been the active one for 30 minutes and has not started.
          description: The condition Succeeded says what it lacks.

      - alert: DaybookRunNotEnding
        expr: |
          max by (feed_kind, feed_namespace, feed, run) (
            daybook_feed_active_run_info{phase=~"Deleted|Succeeded|Failed"}
            or
            daybook_feed_active_run_info
            and on (feed_kind, feed_namespace, feed) daybook_feed_active_run_deadline_timestamp_seconds < time()
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Run {{ $labels.feed_namespace }}/{{ $labels.run }} should have ended 15 minutes ago, and holds up later Runs.
          description: Look for a pod that does not stop, as on a node that is lost.

      # Without the margin, a schedule of every minute could look overdue at each evaluation: a sample is never new.
      - alert: DaybookScheduleOverdue
        expr: |
          max by (feed_kind, feed_namespace, feed) (daybook_feed_next_schedule_timestamp_seconds) <= time() - 600
          unless on (feed_kind, feed_namespace, feed) daybook_feed_active_run_info
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A scheduled time of {{ $labels.feed_kind }} {{ $labels.feed_namespace }}/{{ $labels.feed }} has had no Run for 15 minutes.
          description: Look for a RunNotCreated Event, and at the manager's log.

      - alert: DaybookNoLeader
        expr: absent(daybook_leader == 1)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No Daybook manager leads, or none is scraped.
          description: Without a leader no Run starts, and the other alerts are silent.
