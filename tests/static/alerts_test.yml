# For `promtool test rules`: a sound cluster raises nothing, and a failing one everything.
rule_files: [../../prometheus/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="cee",instance="a"}', values: 1x30}
      - {series: 'up{job="cee",instance="b"}', values: 0x30}
      - {series: 'cee_workers_ready{job="cee"}', values: 2x20 0 2x8}
      - {series: 'cee_language_withdrawals{job="cee",language="c"}', values: _x20 1 stale}
      - {series: 'cee_queue_depth{job="cee"}', values: 0+1x30}
      - {series: 'cee_queue_oldest_seconds{job="cee"}', values: 1x30}
      - {series: 'cee_dead_letters{job="cee"}', values: 0x30}
      - {series: 'cee_stored_bytes{job="cee"}', values: 50x30}
      - {series: 'cee_stored_limit_bytes{job="cee"}', values: 100x30}
      - {series: 'cee_disk_full{job="cee"}', values: 0x20 1 0x8}
      - {series: 'cee_workers_without_blob_store{job="cee"}', values: 0x20 1 0x8}
      - {series: 'cee_blob_store_bytes{job="cee",store="a"}', values: 50x30}
      - {series: 'cee_blob_store_limit_bytes{job="cee"}', values: 100x30}
      - {series: 'cee_blobs_damaged_total{job="cee"}', values: 3x30}
      - {series: 'cee_outbox_lag_seconds{job="cee"}', values: 2x30}
      - {series: 'cee_callback_oldest_seconds{job="cee"}', values: 0+60x14 0x15}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}

  - interval: 1m
    input_series:
      - {series: 'up{job="cee"}', values: 0x30}
      - {series: 'cee_workers_ready{job="cee"}', values: 0x30}
      - {series: 'cee_language_withdrawals{job="cee",language="c"}', values: 1x30}
      - {series: 'cee_queue_depth{job="cee"}', values: 0+50x30}
      - {series: 'cee_queue_oldest_seconds{job="cee"}', values: 0+60x30}
      - {series: 'cee_dead_letters{job="cee"}', values: 1x30}
      - {series: 'cee_stored_bytes{job="cee"}', values: 95x30}
      - {series: 'cee_stored_limit_bytes{job="cee"}', values: 100x30}
      - {series: 'cee_disk_full{job="cee"}', values: 1x30}
      - {series: 'cee_workers_without_blob_store{job="cee"}', values: 1x30}
      - {series: 'cee_blob_store_bytes{job="cee",store="a"}', values: 95x30}
      - {series: 'cee_blob_store_limit_bytes{job="cee"}', values: 100x30}
      - {series: 'cee_blobs_damaged_total{job="cee"}', values: 0x20 1x9}
      - {series: 'cee_outbox_lag_seconds{job="cee"}', values: 0+60x30}
      - {series: 'cee_callback_oldest_seconds{job="cee"}', values: 0+60x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="CeeUnreachable"}', value: 1}
          - {labels: '{alertname="CeeNoWorkers"}', value: 1}
          - {labels: '{alertname="CeeLanguageWithdrawn"}', value: 1}
          - {labels: '{alertname="CeeQueueGrowing"}', value: 1}
          - {labels: '{alertname="CeeDeadLetters"}', value: 1}
          - {labels: '{alertname="CeeStorageNearlyFull"}', value: 1}
          - {labels: '{alertname="CeeDiskFull"}', value: 1}
          - {labels: '{alertname="CeeBlobStoreAway"}', value: 1}
          - {labels: '{alertname="CeeBlobStoreNearlyFull"}', value: 1}
          - {labels: '{alertname="CeeBlobDamaged"}', value: 1}
          - {labels: '{alertname="CeeCallbacksFailing"}', value: 1}
          - {labels: '{alertname="CeeHistoryLagging"}', value: 1}
