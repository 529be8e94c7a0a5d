version: 1
topics:
  order.created:
    owner: order
    partitions: 3
    config: {retention.ms: 3d}
groups:
  payment-service: {owner: payment, topics: [order.created]}
