groups:
  - name: topicguard
    rules:
      - alert: KafkaContractBroken
        expr: topicguard_findings{level="error"} > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.rule }} fails for {{ or $labels.group $labels.topic "the cluster" }}'
          description: 'See: topicguard explain {{ $labels.rule }}'
      # Unknown is not a pass, and neither is a watcher that is gone.
      - alert: KafkaContractUnknown
        expr: topicguard_verdict{verdict="unknown"} == 1 or absent(topicguard_verdict)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The cluster is not being judged
      # These two need watch --history. A copy's series also have the label copy.
      - alert: KafkaDrillFailed
        expr: topicguard_drill_verdict{verdict="fail"} == 1
        labels: {severity: critical}
        annotations:
          summary: 'The drill of {{ with $labels.copy }}the copy {{ . }} of {{ end }}{{ $labels.topic }} failed'
      # Drills that end unknown prove nothing, so only a pass or a failure counts as a recent drill. Keep the days above gates.every.
      - alert: KafkaDrillOverdue
        expr: >-
          time() - topicguard_drill_timestamp_seconds > 8 * 86400
          or topicguard_drill_timestamp_seconds and ignoring (verdict) topicguard_drill_verdict{verdict="unknown"} == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: 'No recent drill has judged {{ with $labels.copy }}the copy {{ . }} of {{ end }}{{ $labels.topic }}'
      - alert: KafkaContractUnreadable
        expr: topicguard_contract_valid == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: topicguard is watching with an older contract, since the new one is broken
