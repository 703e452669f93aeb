/* Usage as CSV (RFC 4180) that is safe to open in a spreadsheet. */
#pragma once

#include "base/json.h"

/* Adds a header, and a row for each day of each tenant of store_get_usage(). */
void usage_print_csv(struct buf *out, const cJSON *tenants);
