version: 1
topics:
  customer-preference:
    config: {cleanup.policy: compact, delete.retention.ms: 7d}
    state:
      key: {description: Tenant and user, format: string, template: '{tenant_id}:{id}', pattern: '[a-z]+:[1-9][0-9]*', partitioner: murmur2}
      value: {format: json, envelope: none, version: stateVersion, ignore: [publishedAt], deleted_when: {status: DELETED}}
      tombstones: {downtime: 72h, bootstrap: 6h, recovery: 6h}
      source:
        url: ${PREFERENCES_DB}
        table: preference
        where: deleted_at is null
        key: [tenant_id, id]
        fields: {language: language, /notify/channels: channels}
        null_as: '\N'
      gates: {mismatches: 0, key_count: 0.1%, slowdown: 20%, cleaner_lag: 30m, every: 10000d}
