/* Usage as CSV (RFC 4180) that is safe to open in a spreadsheet. */
#pragma once

#include "store/accounts/usage.h"

/* Adds a header, and a row for each day of each tenant. */
void usage_print_csv(struct buf *out, const struct usage *usage);
