/* Finds a request's route, and checks the caller and the job's owner before its handler runs. */
#pragma once

#include "http/exchange.h"

/* Leaves an answer in the exchange, or sets its `needs_turn`. */
void routes_dispatch(struct exchange *exchange);
