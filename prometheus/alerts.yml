# Alert rules for cee; docs/operations.md says what to do about each. They expect the scrape job
# to be named "cee". Every API host reports the whole cluster, hence max() and never sum().
groups:
  - name: cee
    rules:
      - alert: CeeUnreachable
        expr: max by (job) (up{job="cee"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No API host serves metrics. Redis or the API tier is down.

      - alert: CeeNoWorkers
        expr: max by (job) (cee_workers_ready) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No worker takes jobs. GET /ready gives the reason.

      - alert: CeeLanguageWithdrawn
        expr: max by (job) (cee_language_withdrawals) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A language is broken on a worker. `cee doctor` says which, where and why.

      - alert: CeeQueueGrowing
        expr: >
          max by (job) (deriv(cee_queue_depth[10m])) > 0
          and max by (job) (cee_queue_oldest_seconds) > 30
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Jobs arrive faster than they end, and have begun to wait.

      - alert: CeeDeadLetters
        expr: max by (job) (cee_dead_letters) > 0
        labels: {severity: warning}
        annotations:
          summary: Jobs have used up their attempts. See `cee dead-letters`.

      - alert: CeeStorageNearlyFull
        expr: max by (job) (cee_stored_bytes / cee_stored_limit_bytes) > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Stored jobs are near MAX_STORED_MB, where new ones may be refused.

      - alert: CeeDiskFull
        expr: max by (job) (cee_disk_full) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Redis's disk is nearly full, so no jobs are accepted.

      - alert: CeeBlobStoreAway
        expr: max by (job) (cee_workers_without_blob_store) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A worker cannot reach the blob store, and takes no jobs that have blobs.

      - alert: CeeBlobStoreNearlyFull
        expr: >
          max by (job) (cee_blob_store_bytes) / max by (job) (cee_blob_store_limit_bytes) > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Blobs are near MAX_BLOB_STORE_MB, where uploads may be refused.

      - alert: CeeBlobDamaged
        expr: max by (job) (increase(cee_blobs_damaged_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: A blob was found lost or corrupt. Its jobs fail until it is uploaded again.

      - alert: CeeCallbacksFailing
        expr: max by (job) (cee_callback_oldest_seconds) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A callback has not been delivered. It is given up a day after its job ended.

      - alert: CeeHistoryLagging
        expr: max by (job) (cee_outbox_lag_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Jobs are not reaching Postgres, and pile up in Redis.
