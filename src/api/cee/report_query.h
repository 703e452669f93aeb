/* What the routes that list or sum share, in reading their query. */
#pragma once

#include "http/exchange.h"

/*
 * Sets `out` to the tenant that is asked about, or to NULL if the operator names none. The caller
 * frees it. -EACCES if a tenant names another.
 */
int read_tenant(const struct exchange *exchange, char **out, struct error *err);

/* Answers with the failure of read_tenant(), or of any other parameter. */
void fail_query(struct exchange *exchange, int code, const struct error *err);
