/*
 * The ids by which another engine's API names languages, from compatible/NAME.json:
 *
 *   {"format": 1, "languages": [{"runs_on": ["polyglot", "python"], ...}, ...]}
 *
 * `runs_on` has one of our language ids, or several in order of preference. The rest of a row is
 * the front end's own.
 */
#pragma once

#include "base/json.h"
#include "config/language.h"

#define ID_ROW_MAX_LANGUAGES 4

struct id_row {
	const cJSON *json;
	/* Those of `runs_on` that languages.json has: at least one. */
	const struct language *languages[ID_ROW_MAX_LANGUAGES];
	size_t language_count;
};

/* Starts zeroed. It borrows from the languages. */
struct id_table {
	/* The whole file. */
	cJSON *json;
	/* Its rows in order, less those for which languages.json has no language. */
	struct id_row *rows;
	size_t count;
};

/* Free `out` whatever the outcome. */
int id_table_parse(struct slice text, const struct languages *languages, struct id_table *out,
		   struct error *err);
/* Reads compatible/NAME.json beside LANGUAGES_CONFIG, or else the one that comes with cee. */
int id_table_load(const char *name, const struct settings *settings,
		  const struct languages *languages, struct id_table *out, struct error *err);
void id_table_free(struct id_table *table);
#define auto_id_table CLEANUP(id_table_free)
