/* Where a request comes from: CORS, foreign pages, and the guards of an API without keys. */
#pragma once

#include "http/exchange.h"

/* Adds the CORS headers. Refuses a foreign page's request that is not a plain read: false. */
bool origin_admit(struct exchange *exchange, bool is_read);
/* Answers an OPTIONS request that origin_admit() has let through. */
void origin_preflight(struct exchange *exchange);

/* For an API without keys. Refuses another host's client, and a foreign Host name: false. */
bool origin_admit_to_open_api(struct exchange *exchange);

/* Whether no foreign page can have had `host`, a Host header, pointed at this machine. */
bool origin_host_is_ours(struct slice host, const struct strv *allowed_hosts);
