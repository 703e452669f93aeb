/* What holds for the body of every POST and PUT, in every front end. */
#pragma once

#include "http/exchange.h"

/*
 * Refuses a body that is compressed, or larger than MAX_REQUEST_BYTES: false. The exchange may have
 * only the body's start, so ask again once it has all of it.
 */
bool body_admit(struct exchange *exchange, const struct route *route);
