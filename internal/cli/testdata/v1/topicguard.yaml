version: 1

cluster:
  disk: 1GiB

profiles:
  business:
    partitions: 3
    replicas: 1
    config:
      retention.ms: 7d
      retention.bytes: 8MiB
      segment.bytes: 4MiB

topics:
  order.created: {profile: business, owner: order}
  payment.completed: {profile: business, owner: payment}
  stock.reserved: {profile: business, owner: stock}

groups:
  order-service: {owner: order, topics: [payment.completed]}
  payment-service: {owner: payment, topics: [order.created]}

waivers:
  - {rule: cluster/auto-create, reason: the demo's race needs it}
