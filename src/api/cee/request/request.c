#include "api/cee/request/request.h"

#include "api/cee/callback_form.h"
#include "api/cee/request/request_blobs.h"
#include "api/cee/request/request_checker.h"
#include "api/cee/request/request_fields.h"
#include "api/cee/request/request_files.h"
#include "api/cee/request/request_groups.h"
#include "api/cee/request/request_limits.h"
#include "api/cee/request/request_live.h"
#include "api/cee/request/request_problem.h"
#include "api/cee/request/request_program.h"
#include "api/cee/request/request_tests.h"
#include "callback/url.h"
#include "job/features.h"

static int read_run(struct request_reader *reader)
{
	const cJSON *body = reader->body;
	struct job_spec *spec = reader->spec;
	int r = reader_content(reader, json_get(body, "stdin"), "stdin", &spec->input);
	if (r == 0)
		r = reader_args(reader, json_get(body, "args"), "args", &spec->args);
	if (r == 0)
		r = request_read_limits(reader, body, "", &reader->asked, &spec->limits);
	if (r == 0)
		r = reader_globs(reader, json_get(body, "output_files"), "output_files",
				 &spec->output_files);
	return r;
}

static int read_callback(struct request_reader *reader)
{
	const char *url = NULL;
	struct error why;
	int r = field_text(json_get(reader->body, "callback_url"), "callback_url", &url,
			   reader->err);
	if (r == 0 && callback_url_accept(reader->rules->settings, slice_of(url),
					  &cee_callback_form, &reader->spec->callback, &why) < 0)
		return error_set(reader->err, EINVAL, "callback_url %s", why.message);
	return r;
}

static int translate(cJSON *body, const struct request_rules *rules, struct job_spec *spec,
		     struct strv *warnings, struct error *err)
{
	/* Each part's header says which of the others it needs. */
	static int (*const parts[])(struct request_reader *) = {
		request_read_files,   request_add_problem_files,
		request_read_live,    read_run,
		request_read_tests,   request_read_groups,
		request_read_checker, request_read_build,
		request_read_streams, request_settle_entry,
		request_check_live,   read_callback,
	};
	struct request_reader reader = {
		.body = body, .rules = rules, .spec = spec, .warnings = warnings, .err = err
	};
	reader_note_unknown(&reader, body, request_fields, "");
	auto_content_fields struct content_fields contents = { 0 };
	content_fields_of_request(body, &contents);
	int r = reader_language(&reader);
	if (r == 0)
		r = request_size_blobs(&contents, rules, err);
	if (r == 0)
		r = request_merge_problem(&reader, body);
	for (size_t i = 0; i < ARRAY_SIZE(parts) && r == 0; i++)
		r = parts[i](&reader);
	if (r == 0)
		features_note_needs(spec, reader.language);
	reader_finish(&reader);
	return r;
}

int request_to_spec(struct slice body, const struct request_rules *rules, struct job_spec *spec,
		    struct strv *warnings, struct error *err)
{
	auto_json cJSON *json = NULL;
	int r = request_parse_body(body, &json, err);
	if (r == 0)
		r = translate(json, rules, spec, warnings, err);
	if (r != 0)
		return r;
	/* The first release's workers know no blobs, later fields or tenant's ceilings. */
	if (request_remove_later_fields(json) || rules->max_timeout_ms || rules->max_memory_mb ||
	    (rules->store && rules->store->named.count))
		spec_need_feature(spec, FEATURE_SPEC);
	return 0;
}

int first_release_request_to_spec(struct slice body, const struct settings *settings,
				  const struct languages *languages, struct job_spec *spec,
				  struct error *err)
{
	auto_json cJSON *json = NULL;
	int r = request_parse_body(body, &json, err);
	if (r < 0)
		return r;
	request_remove_later_fields(json);
	auto_strv struct strv warnings = { 0 };
	return translate(json, &(struct request_rules){ settings, languages }, spec, &warnings,
			 err);
}
