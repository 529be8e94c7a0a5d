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
  - interval: 5m
    input_series:
      - {series: 'topicguard_drill_verdict{topic="t",verdict="fail"}', values: 0x2400}
      - {series: 'topicguard_drill_timestamp_seconds{topic="t"}', values: 1x2400}
      - {series: 'topicguard_drill_verdict{topic="t",copy="cache",verdict="fail"}', values: 1x12}
      - {series: 'topicguard_drill_verdict{topic="t",copy="index",verdict="unknown"}', values: 1x24}
      - {series: 'topicguard_drill_timestamp_seconds{topic="t",copy="index"}', values: 1x24}
    alert_rule_test:
      - eval_time: 5m
        alertname: KafkaDrillFailed
        exp_alerts:
          - exp_labels: {severity: critical, topic: t, copy: cache, verdict: fail}
            exp_annotations: {summary: The drill of the copy cache of t failed}
      - eval_time: 90m
        alertname: KafkaDrillOverdue
        exp_alerts:
          - exp_labels: {severity: warning, topic: t, copy: index}
            exp_annotations: {summary: No recent drill has judged the copy index of t}
      - {eval_time: 7d, alertname: KafkaDrillOverdue, exp_alerts: []}
      - eval_time: 8d2h
        alertname: KafkaDrillOverdue
        exp_alerts:
          - {exp_labels: {severity: warning, topic: t}, exp_annotations: {summary: No recent drill has judged t}}
