/* Which rows of another engine's table of languages the workers can run, and in what version. */
#pragma once

#include "http/exchange.h"
#include "store/queue/workers.h"

/* Asks Redis what the workers have. False if it has answered instead. */
bool runnable_load(struct exchange *exchange, struct announced_languages *out);

/*
 * The first of the row's languages that a worker has announced, or NULL. A worker that is away for
 * now counts: its jobs wait for it.
 */
const struct language *runnable_language(const struct id_row *row,
					 const struct announced_languages *announced);

/* The first number in what a worker announced, such as "13.3.0" of "gcc 13.3.0-6"; else "0". */
struct version_number {
	char text[32];
};
struct version_number version_number(const char *announced_version);
struct version_number runnable_version(const struct language *language,
				       const struct announced_languages *announced);
