/*
 * Judge0's language ids, from compatible/judge0.json. An id may be in several rows: the first that
 * a worker can run is taken. docs/migrating.md describes a row.
 */
#pragma once

#include "api/runnable.h"

/* An id, as the workers can run it now. It borrows from the table and the languages. */
struct judge0_language {
	int64_t id;
	char name[128];
	const cJSON *row;
	const struct language *runs_on;
	/* NULL for a multi-file program, whose zip has its commands. */
	const char *file;
	/* As in languages.json. The first is "" if there is none. */
	const char *compile_command;
	const char *run_command;
};

struct judge0_languages {
	const struct id_table *table;
	struct announced_languages announced;
};

void judge0_languages_free(struct judge0_languages *languages);
#define auto_judge0_languages CLEANUP(judge0_languages_free)

/* False if the id is unknown, or no worker can run it. */
bool judge0_language_find(const struct judge0_languages *languages, int64_t id,
			  struct judge0_language *out);
/* Those that can be run, sorted by name. The caller frees the array. */
struct judge0_language *judge0_languages_list(const struct judge0_languages *languages,
					      size_t *count);

/* {"id", "name"} */
cJSON *judge0_language_to_json(const struct judge0_language *language);
