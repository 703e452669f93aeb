/* Piston's runtimes: the rows of compatible/piston.json that a worker can run. */
#pragma once

#include "api/runnable.h"

struct piston_runtime {
	const cJSON *row;
	const char *name;
	const struct language *language;
	/* That of our language, in three parts. */
	struct version_number version;
};

struct piston_catalogue {
	const struct id_table *table;
	const struct announced_languages *announced;
};

/*
 * By a name or an alias. `version` only chooses among several that have it, or rules out a major
 * version that is another language. False if there is none.
 */
bool piston_find_runtime(const struct piston_catalogue *catalogue, const char *name,
			 const char *version, struct piston_runtime *out);

/* The answers to GET runtimes and GET packages. */
cJSON *piston_list_runtimes(const struct piston_catalogue *catalogue);
cJSON *piston_list_packages(const struct piston_catalogue *catalogue);
