/* Turns the `run_spec` of a Jobe request into a spec. compatible/jobe.json has the commands. */
#pragma once

#include "config/id_table.h"
#include "job/spec.h"

/* The files that a run takes from the cache, which are not yet in its spec. Starts zeroed. */
struct jobe_file_list {
	struct strv ids;
	struct strv names;
};

void jobe_file_list_free(struct jobe_file_list *files);

/* Whether the text can be a file's id in PUT or HEAD. */
bool jobe_is_file_id(struct slice text);

/* Finds the `run_spec`, with the attributes that it must have. Errors are in Jobe's words. */
int jobe_find_run_spec(const cJSON *body, const cJSON **out, struct error *err);
/* The row of that `language_id`, in any letter case, or NULL. */
const struct id_row *jobe_find_language(const struct id_table *table, struct slice id);

/* The limits are as asked, and not yet lowered to any ceiling. */
int jobe_read_run_spec(const cJSON *run_spec, const struct id_table *table,
		       const struct id_row *row, const struct language *language,
		       struct job_spec *spec, struct jobe_file_list *files, struct error *err);

/* Deletes the key that CodeRunner may send among the parameters. False if there was none. */
bool jobe_remove_key(cJSON *json);
