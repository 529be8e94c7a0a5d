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
      - alert: KafkaContractUnreadable
        expr: topicguard_contract_valid == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: topicguard is watching with an older contract, since the new one is broken
