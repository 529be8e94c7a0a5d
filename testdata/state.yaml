version: 1
topics:
  customer-preference:
    owner: accounts
    partitions: 1
    config: {cleanup.policy: compact}
    state:
      key: {template: '{tenant_id}:{id}'}
