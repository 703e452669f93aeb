/* The route table. Its dispatcher checks the caller, and the job's owner, before any handler. */
#pragma once

#include "http/exchange.h"

enum access {
	ACCESS_OPERATOR,
	/* Any key. A path with {id} also needs that job to be the caller's. */
	ACCESS_TENANT,
	ACCESS_PUBLIC,
};

struct route {
	const char *method;
	const char *path;
	enum access access;
	void (*handle)(struct exchange *exchange);
};

/* Leaves an answer in the exchange. */
void routes_dispatch(struct exchange *exchange);
