version: 1
topics:
  payment.completed:
    partitions: 3
    replicas: 1
    config: {retention.ms: 7d, retention.bytes: 8MiB, segment.bytes: 4MiB}
groups:
  order-service: {topics: [payment.completed]}
