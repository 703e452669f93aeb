#include "api/cee/request.h"

#include <math.h>
#include <string.h>

#include "api/cee/request_files.h"
#include "base/alloc.h"
#include "base/utf8.h"

#define DEFAULT_TOLERANCE 1e-6

const char *const request_fields[] = {
	"language", "code",    "files",	    "stdin",	       "timeout_ms",   "memory_mb", "args",
	"tests",    "compare", "tolerance", "stop_on_failure", "output_files", "live",	    NULL,
};
const char *const request_test_fields[] = { "name", "stdin", "args", "expected_stdout", NULL };

static int read_language(struct request_reader *reader, const struct languages *languages)
{
	const char *name = "";
	int r = field_text(json_get(reader->body, "language"), "language", &name, reader->err);
	if (r < 0)
		return r;
	if (!*name)
		return error_set(reader->err, EINVAL, "language is required");
	r = languages_require(languages, slice_of(name), &reader->language, reader->err);
	if (r == 0)
		reader->spec->language = xstrdup(reader->language->id);
	return r;
}

static int read_limits(struct request_reader *reader)
{
	struct limits *limits = &reader->spec->limits;
	*limits = limits_default(reader->language);
	int r = field_count(json_get(reader->body, "timeout_ms"), "timeout_ms", &limits->wall_ms,
			    reader->err);
	if (r == 0)
		r = field_count(json_get(reader->body, "memory_mb"), "memory_mb",
				&limits->memory_mb, reader->err);
	struct limits ceiling = limits_ceiling(reader->language);
	limits_clamp(limits, &ceiling);
	return r;
}

static int read_run(struct request_reader *reader)
{
	const cJSON *body = reader->body;
	struct job_spec *spec = reader->spec;
	int r = reader_content(reader, json_get(body, "stdin"), "stdin", &spec->input);
	if (r == 0)
		r = reader_args(reader, json_get(body, "args"), "args", &spec->args);
	if (r == 0)
		r = reader_globs(reader, json_get(body, "output_files"), "output_files",
				 &spec->output_files);
	return r < 0 ? r : field_flag(json_get(body, "live"), "live", &spec->live, reader->err);
}

/* A test without a name has its number, from 1. */
static int read_test_name(const cJSON *item, size_t index, struct spec_test *test,
			  struct error *err)
{
	struct field_name name = field_name("tests[%zu].name", index);
	const char *text = "";
	int r = field_text(json_get(item, "name"), name.text, &text, err);
	if (r == 0 && strlen(text) > SPEC_MAX_NAME_BYTES)
		return error_set(err, E2BIG, "%s has %zu bytes; the limit is %d", name.text,
				 strlen(text), SPEC_MAX_NAME_BYTES);
	test->name = *text ? xstrdup(text) : xasprintf("%zu", index + 1);
	return r;
}

static int read_test(struct request_reader *reader, const cJSON *item)
{
	size_t index = reader->spec->tests.count;
	if (!cJSON_IsObject(item))
		return field_wrong_type(item, field_name("tests[%zu]", index).text, "an object",
					reader->err);
	reader_warn_of_unknown(reader, item, request_test_fields,
			       field_name("tests[%zu].", index).text);

	struct spec_test *test = spec_add_test(reader->spec);
	const cJSON *args = json_get(item, "args");
	const cJSON *expected = json_get(item, "expected_stdout");
	test->has_args = args;
	test->has_expected = expected;
	int r = read_test_name(item, index, test, reader->err);
	if (r == 0)
		r = reader_content(reader, json_get(item, "stdin"),
				   field_name("tests[%zu].stdin", index).text, &test->input);
	if (r == 0)
		r = reader_args(reader, args, field_name("tests[%zu].args", index).text,
				&test->args);
	if (r == 0)
		r = reader_content(reader, expected,
				   field_name("tests[%zu].expected_stdout", index).text,
				   &test->expected);
	return r;
}

static int read_tests(struct request_reader *reader)
{
	const cJSON *tests = json_get(reader->body, "tests");
	int r = field_array(tests, "tests", SPEC_MAX_TESTS, reader->err);
	for (const cJSON *item = tests ? tests->child : NULL; item && r == 0; item = item->next)
		r = read_test(reader, item);
	return r;
}

static int read_judging(struct request_reader *reader)
{
	const cJSON *body = reader->body;
	struct comparison *how = &reader->spec->comparison;
	const char *mode = "";
	int r = field_text(json_get(body, "compare"), "compare", &mode, reader->err);
	if (r < 0)
		return r;
	if (*mode && compare_mode_parse(slice_of(mode), &how->mode) < 0)
		return error_set(reader->err, EINVAL,
				 "compare \"%s\" is unknown; use lines, exact, tokens or float",
				 utf8_excerpt(slice_of(mode)).text);

	const cJSON *given = json_get(body, "tolerance");
	double tolerance = DEFAULT_TOLERANCE;
	if (given &&
	    (json_to_number(given, &tolerance) < 0 || tolerance < 0 || !isfinite(tolerance)))
		return error_set(reader->err, EINVAL,
				 "tolerance must be a finite number that is not negative");
	if (how->mode == COMPARE_FLOAT)
		how->tolerance = tolerance;
	else if (given)
		reader_warn(reader, "tolerance was ignored, since compare is not \"float\"");
	return field_flag(json_get(body, "stop_on_failure"), "stop_on_failure",
			  &reader->spec->stop_on_failure, reader->err);
}

int request_to_spec(struct slice body, const struct languages *languages, struct job_spec *spec,
		    struct strv *warnings, struct error *err)
{
	/* A test starts from the job's limits and input, so those come first. */
	static int (*const parts[])(struct request_reader *) = {
		request_read_files, read_limits, read_run, read_tests, read_judging,
	};
	auto_json cJSON *json = NULL;
	int r = json_parse(body, &json, err);
	if (r < 0)
		return error_wrap(err, r, "request body");
	if (!cJSON_IsObject(json))
		return field_wrong_type(json, "the request body", "a JSON object", err);

	struct request_reader reader = {
		.body = json, .spec = spec, .warnings = warnings, .err = err
	};
	reader_warn_of_unknown(&reader, json, request_fields, "");
	r = read_language(&reader, languages);
	for (size_t i = 0; i < ARRAY_SIZE(parts) && r == 0; i++)
		r = parts[i](&reader);
	return r;
}

int first_release_request_to_spec(struct slice body, const struct languages *languages,
				  struct job_spec *spec, struct error *err)
{
	auto_strv struct strv warnings = { 0 };
	return request_to_spec(body, languages, spec, &warnings, err);
}
