# Example alert rules for Prometheus. Set `metrics_file` to a file that node_exporter collects.
groups:
  - name: shiftlog
    rules:
      # The daemon writes the file, so a dead daemon shows as a file that has stopped changing.
      - alert: ShiftlogSilent
        expr: time() - shiftlog_collected_timestamp_seconds > 300 or shiftlog_daemon_up == 0
        for: 5m
        annotations:
          summary: "shiftlog is not running on {{ $labels.instance }}"
      - alert: ShiftlogNeedsPerson
        expr: shiftlog_needs_person == 1
        for: 10m
        annotations:
          summary: "{{ $labels.agent }} on {{ $labels.instance }} needs a person"
      - alert: ShiftlogCheckFails
        expr: shiftlog_check_fails == 1
        for: 10m
        annotations:
          summary: "`shiftlog status --check` fails on {{ $labels.instance }}"
      - alert: ShiftlogReceiptMissing
        expr: shiftlog_day_receipts{receipt="missing"} > 0
        annotations:
          summary: "A new chat of {{ $labels.agent }} did not sign for its notes"
      - alert: ShiftlogRestartingOften
        expr: increase(shiftlog_handovers_total[1h]) > 5
        annotations:
          summary: "{{ $labels.agent }} has restarted more than five times in an hour"
