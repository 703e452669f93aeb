/* The answer of /dashboard/stats. */
#pragma once

#include "base/json.h"
#include "store/queue/metrics.h"
#include "store/queue/stats.h"
#include "store/queue/workers.h"

/* `workers` is NULL for a tenant, who is shown neither them nor the dead letters. */
cJSON *stats_to_json(const struct stats *stats, const char *range, const struct workers *workers);
/* For the operator: how full Redis and the blob store are. */
void stats_add_storage(cJSON *json, const struct metrics *metrics);
