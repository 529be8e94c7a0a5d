rule_files: [alerts.yaml]
tests:
  - input_series:
      - {series: 'topicguard_findings{rule="group/unassigned",level="error",group="g",topic="t"}', values: 1x5}
      - {series: 'topicguard_findings{rule="cluster/auto-create",level="warning"}', values: 1x5}
      - {series: 'topicguard_verdict{verdict="unknown"}', values: 0x5}
    alert_rule_test:
      - {eval_time: 1m, alertname: KafkaContractBroken, exp_alerts: []}
      - eval_time: 3m
        alertname: KafkaContractBroken
        exp_alerts:
          - exp_labels: {severity: critical, rule: group/unassigned, level: error, group: g, topic: t}
            exp_annotations: {summary: group/unassigned fails for g, description: 'See: topicguard explain group/unassigned'}
      - {eval_time: 5m, alertname: KafkaContractUnknown, exp_alerts: []}
      - eval_time: 30m
        alertname: KafkaContractUnknown
        exp_alerts:
          - {exp_labels: {severity: warning}, exp_annotations: {summary: The cluster is not being judged}}
