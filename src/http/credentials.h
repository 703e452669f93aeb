/* Finding a request's key, where its front end's callers put it. */
#pragma once

#include "http/exchange.h"

/* Sets exchange->caller to someone who may call the route. False if it has answered instead. */
bool credentials_admit(struct exchange *exchange, const struct route *route);
