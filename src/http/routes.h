/* Finds a request's route, and checks the caller, the body and the job's owner for its handler. */
#pragma once

#include "http/exchange.h"

/* Leaves an answer in the exchange, or sets its `needs_turn`. */
void routes_dispatch(struct exchange *exchange);
