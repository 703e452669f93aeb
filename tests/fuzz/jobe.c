/* The body of Jobe's POST runs. What is accepted makes a spec that a worker takes. */
#include <assert.h>

#include "api/jobe/run_spec.h"
#include "api/request_rules.h"
#include "base/embed.h"
#include "fuzz.h"
#include "spec_check.h"

EMBED(jobe_table, "compatible/jobe.json");
EMBED(shipped_languages, "languages.json");

static const struct settings settings = { .docker_timeout_ms = 1000,
					  .docker_memory_limit = MIB,
					  .docker_tmpfs_size_mb = 1,
					  .docker_pids_limit = 8,
					  .max_judged_output_mb = 1 };
static struct languages languages;
static struct id_table table;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error err;
	if (!table.count &&
	    (languages_parse(shipped_languages(), &settings, &languages, &err) < 0 ||
	     id_table_parse(jobe_table(), &languages, &table, &err) < 0))
		abort();
	auto_json cJSON *body = NULL;
	const cJSON *run_spec;
	if (json_parse((struct slice){ (const char *)data, size }, &body, &err) < 0 ||
	    jobe_find_run_spec(body, &run_spec, &err) < 0)
		return 0;
	const struct id_row *row =
		jobe_find_language(&table, slice_of(json_get_text(run_spec, "language_id", "")));
	auto_spec struct job_spec spec = { 0 };
	CLEANUP(jobe_file_list_free) struct jobe_file_list files = { 0 };
	if (!row ||
	    jobe_read_run_spec(run_spec, &table, row, row->languages[0], &spec, &files, &err) < 0)
		return 0;
	for (size_t i = 0; i < files.names.count; i++)
		spec_add_file(&spec.files, files.names.items[i], (struct content){ 0 });
	request_finish_spec(&(struct request_rules){ &settings, &languages }, row->languages[0],
			    &spec);
	check_spec_decodes(&spec);
	jobe_remove_key(body);
	assert(!json_get(json_get(run_spec, "parameters"), "jobeapikey"));
	return 0;
}
