#include "api/cee/request.h"

#include <sys/param.h>

#include "api/cee/request_fields.h"
#include "api/cee/request_files.h"
#include "api/cee/request_limits.h"
#include "api/cee/request_program.h"
#include "api/cee/request_tests.h"
#include "base/alloc.h"
#include "job/features.h"

struct limits request_ceiling(const struct request_rules *rules, const struct language *language)
{
	struct limits ceiling = limits_ceiling(language, rules->settings);
	if (rules->max_timeout_ms)
		ceiling.wall_ms = ceiling.cpu_ms = MIN(ceiling.wall_ms, rules->max_timeout_ms);
	if (rules->max_memory_mb) {
		ceiling.memory_mb = MIN(ceiling.memory_mb, rules->max_memory_mb);
		ceiling.stack_mb = MAX(ceiling.memory_mb, language->stack_mb);
	}
	return ceiling;
}

static int read_language(struct request_reader *reader, const struct request_rules *rules)
{
	const char *name = "";
	int r = field_text(json_get(reader->body, "language"), "language", &name, reader->err);
	if (r < 0)
		return r;
	if (!*name)
		return error_set(reader->err, EINVAL, "language is required");
	r = languages_require(rules->languages, slice_of(name), &reader->language, reader->err);
	if (r != 0)
		return r;
	reader->spec->language = xstrdup(reader->language->id);
	reader->ceiling = request_ceiling(rules, reader->language);
	return 0;
}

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
	return r < 0 ? r : field_flag(json_get(body, "live"), "live", &spec->live, reader->err);
}

static int translate(const cJSON *body, const struct request_rules *rules, struct job_spec *spec,
		     struct strv *warnings, struct error *err)
{
	/* Each part's header says which of the others it needs. */
	static int (*const parts[])(struct request_reader *) = {
		request_read_files,   read_run, request_read_tests, request_read_program,
		request_settle_entry,
	};
	struct request_reader reader = {
		.body = body, .spec = spec, .warnings = warnings, .err = err
	};
	reader_note_unknown(&reader, body, request_fields, "");
	int r = read_language(&reader, rules);
	for (size_t i = 0; i < ARRAY_SIZE(parts) && r == 0; i++) {
		r = parts[i](&reader);
		if (r == 0 && spec->archive.len && rules->defers_archives)
			r = error_set(err, EAGAIN, "the archive is to be read later");
	}
	if (r == 0)
		features_note_needs(spec, reader.language);
	reader_finish(&reader);
	return r;
}

static int parse_body(struct slice body, cJSON **out, struct error *err)
{
	int r = json_parse(body, out, err);
	if (r < 0)
		return error_wrap(err, r, "request body");
	return cJSON_IsObject(*out)
		       ? 0
		       : field_wrong_type(*out, "the request body", "a JSON object", err);
}

int request_to_spec(struct slice body, const struct request_rules *rules, struct job_spec *spec,
		    struct strv *warnings, struct error *err)
{
	auto_json cJSON *json = NULL;
	int r = parse_body(body, &json, err);
	if (r == 0)
		r = translate(json, rules, spec, warnings, err);
	if (r != 0)
		return r;
	/* The first release's workers would ignore later fields, and the tenant's ceilings. */
	if (request_remove_later_fields(json) || rules->max_timeout_ms || rules->max_memory_mb)
		spec_need_feature(spec, FEATURE_SPEC);
	return 0;
}

int first_release_request_to_spec(struct slice body, const struct settings *settings,
				  const struct languages *languages, struct job_spec *spec,
				  struct error *err)
{
	auto_json cJSON *json = NULL;
	int r = parse_body(body, &json, err);
	if (r < 0)
		return r;
	request_remove_later_fields(json);
	auto_strv struct strv warnings = { 0 };
	return translate(json, &(struct request_rules){ settings, languages }, spec, &warnings,
			 err);
}
