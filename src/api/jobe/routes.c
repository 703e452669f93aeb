#include "api/jobe/routes.h"

#include <sys/param.h>

#include "api/admission.h"
#include "api/jobe/answers.h"
#include "api/jobe/files.h"
#include "api/runnable.h"
#include "base/utf8.h"
#include "http/handover.h"
#include "job/program/program_files.h"

/* With this as the source, a client tests how it takes an overloaded server. */
#define OVERLOAD_SOURCE "!** TESTING OVERLOAD EXCEPTION **!"

static void handle_languages(struct exchange *exchange)
{
	auto_announced_languages struct announced_languages announced = { 0 };
	if (!runnable_load(exchange, &announced))
		return;
	const struct id_table *table = &exchange->served->table;
	auto_json cJSON *list = cJSON_CreateArray();
	for (size_t i = 0; i < table->count; i++) {
		const struct language *language = runnable_language(&table->rows[i], &announced);
		if (!language)
			continue;
		struct version_number version = runnable_version(language, &announced);
		const char *pair[] = { json_get_text(table->rows[i].json, "id", ""), version.text };
		cJSON_AddItemToArray(list, cJSON_CreateStringArray(pair, ARRAY_SIZE(pair)));
	}
	exchange_reply_json(exchange, list);
}

static int read_body(const struct exchange *exchange, cJSON **body, const cJSON **run_spec,
		     struct error *err)
{
	int r = json_parse(exchange->body, body, err);
	if (r == -EINVAL)
		return error_set(err, EINVAL, "Non-JSON post data received");
	return r < 0 ? r : jobe_find_run_spec(*body, run_spec, err);
}

/* CodeRunner asks for up to 500 GB, so what no worker has is lowered, and not refused. */
static void fit_to_workers(struct limits *limits, const struct announced_language *announced)
{
	if (announced->max_memory_mb)
		limits->memory_mb = MIN(limits->memory_mb, announced->max_memory_mb);
}

static void submit(struct exchange *exchange, cJSON *body, const struct job_spec *spec)
{
	auto_buf struct buf without_key = { 0 };
	if (jobe_remove_key(body))
		json_print(&without_key, body);
	char id[JOB_ID_SIZE];
	if (submit_job(exchange, spec, without_key.len ? buf_slice(&without_key) : exchange->body,
		       id))
		handover_wait(exchange, id, false);
}

static void handle_run(struct exchange *exchange)
{
	auto_json cJSON *body = NULL;
	const cJSON *run_spec = NULL;
	struct error err;
	int r = read_body(exchange, &body, &run_spec, &err);
	if (r < 0) {
		exchange_fail_input(exchange, r, &err);
		return;
	}
	const struct id_table *table = &exchange->served->table;
	struct slice id = slice_of(json_get_text(run_spec, "language_id", ""));
	const struct id_row *row = jobe_find_language(table, id);
	auto_announced_languages struct announced_languages announced = { 0 };
	if (!runnable_load(exchange, &announced))
		return;
	const struct language *language = row ? runnable_language(row, &announced) : NULL;
	if (!language) {
		exchange_fail(exchange, API_BAD_REQUEST, "Language '%s' is not known",
			      utf8_excerpt(id).text);
		return;
	}
	buf_add_slice(&exchange->context, id);
	if (slice_is(slice_of(json_get_text(run_spec, "sourcecode", "")), OVERLOAD_SOURCE)) {
		exchange_fail(exchange, API_QUEUE_FULL, "the client asked for an overload");
		return;
	}
	auto_spec struct job_spec spec = { 0 };
	CLEANUP(jobe_file_list_free) struct jobe_file_list files = { 0 };
	r = jobe_read_run_spec(run_spec, table, row, language, &spec, &files, &err);
	if (r == 0 && !jobe_add_files(exchange, &files, &spec))
		return;
	if (r == 0)
		r = program_check_fit(&spec, language, &err);
	if (r < 0) {
		exchange_fail_input(exchange, r, &err);
		return;
	}
	fit_to_workers(&spec.limits, announced_languages_find(&announced, language->id));
	const struct request_rules rules = rules_for_caller(exchange);
	request_finish_spec(&rules, language, &spec);
	submit(exchange, body, &spec);
}

static const struct route routes[] = {
	{ "GET", "/languages", ACCESS_TENANT, handle_languages },
	{ "POST", "/runs", ACCESS_TENANT, handle_run },
	{ "PUT", "/files/{name}", ACCESS_TENANT, jobe_handle_file_put },
	/* The dispatcher takes a HEAD for a GET. */
	{ "GET", "/files/{name}", ACCESS_TENANT, jobe_handle_file_head },
};

const struct front_end jobe_front_end = {
	.name = "jobe",
	.base_paths = (const char *const[]){ "/jobe/index.php/restapi", "/restapi", NULL },
	.routes = routes,
	.route_count = ARRAY_SIZE(routes),
	.has_table = true,
	.admits_any_origin = true,
	.answer_error = jobe_answer_error,
	.answer_waiter = jobe_answer_waiter,
	.waits_to_the_end = true,
};
