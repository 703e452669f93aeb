#include "api/cee/request/request_tests.h"

#include <math.h>
#include <string.h>

#include "api/cee/request/request_fields.h"
#include "api/cee/request/request_files.h"
#include "api/cee/request/request_limits.h"
#include "base/alloc.h"
#include "base/relative_path.h"
#include "base/utf8.h"

#define DEFAULT_TOLERANCE 1e-6

/* A test without a name has its number, from 1. */
static int read_name(const cJSON *item, size_t index, struct spec_test *test, struct error *err)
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

static const cJSON *expected_in(const cJSON *object)
{
	const cJSON *value = json_get(object, "expected_stdout");
	return value ? value : json_get(object, "expected_output");
}

static int read_expected(struct request_reader *reader, const cJSON *object, const char *prefix,
			 struct spec_test *test)
{
	const cJSON *value = expected_in(object);
	if (!value)
		return 0;
	const cJSON *other = json_get(object, "expected_output");
	if (other && other != value && !cJSON_Compare(value, other, true))
		return error_set(reader->err, EINVAL,
				 "%sexpected_stdout and %sexpected_output are two names for one "
				 "thing, and differ",
				 prefix, prefix);
	test->has_expected = true;
	return reader_content(reader, value, field_name("%s%s", prefix, value->string).text,
			      &test->expected);
}

/* Sets `given`, unless the job has nothing that takes such arguments. */
static int read_checker_args(struct request_reader *reader, const cJSON *object, const char *prefix,
			     struct strv *out, bool *given)
{
	const cJSON *value = json_get(object, "checker_args");
	if (!value)
		return 0;
	struct field_name name = field_name("%schecker_args", prefix);
	int r = reader_checker_args(reader, value, name.text, out);
	if (r < 0)
		return r;
	struct comparison how = reader->spec->comparison;
	*given = how.mode == COMPARE_KATTIS || json_get(reader->body, "checker");
	if (!*given && out->count) {
		reader_warn(reader,
			    "checker_args was ignored: it has no meaning without a checker, "
			    "unless compare is \"kattis\"");
		strv_free(out);
	}
	r = comparison_apply_flags(&how, out, reader->err);
	return r < 0 ? error_wrap(reader->err, r, "%s", name.text) : 0;
}

static int read_scoring(const cJSON *item, const char *prefix, struct spec_test *test,
			struct error *err)
{
	const char *group = "";
	int r = field_text(json_get(item, "group"), field_name("%sgroup", prefix).text, &group,
			   err);
	test->group = *group ? xstrdup(group) : NULL;
	if (r == 0)
		r = score_read(json_get(item, "points"), field_name("%spoints", prefix).text,
			       &test->points, err);
	return r < 0 ? r
		     : score_read(json_get(item, "failed_points"),
				  field_name("%sfailed_points", prefix).text, &test->failed_points,
				  err);
}

static int read_test(struct request_reader *reader, const cJSON *item, size_t *file_count)
{
	size_t index = reader->spec->tests.count;
	if (!cJSON_IsObject(item))
		return field_wrong_type(item, field_name("tests[%zu]", index).text, "an object",
					reader->err);
	struct field_name prefix = field_name("tests[%zu].", index);
	reader_note_unknown(reader, item, request_test_fields, prefix.text);

	struct spec_test *test = spec_add_test(reader->spec);
	struct limits asked = reader->asked;
	test->has_args = json_get(item, "args");
	int r = read_name(item, index, test, reader->err);
	if (r == 0)
		r = reader_content(reader, json_get(item, "stdin"),
				   field_name("tests[%zu].stdin", index).text, &test->input);
	if (r == 0)
		r = reader_args(reader, json_get(item, "args"),
				field_name("tests[%zu].args", index).text, &test->args);
	if (r == 0)
		r = read_expected(reader, item, prefix.text, test);
	if (r == 0)
		r = read_checker_args(reader, item, prefix.text, &test->checker_args,
				      &test->has_checker_args);
	if (r == 0)
		r = read_scoring(item, prefix.text, test, reader->err);
	if (r == 0)
		r = request_read_limits(reader, item, prefix.text, &asked, &test->limits);
	if (r == 0)
		r = request_read_file_map(reader, json_get(item, "files"),
					  field_name("tests[%zu].files", index).text, &test->files);
	*file_count += test->files.count;
	if (r == 0 && *file_count > SPEC_MAX_TEST_FILES)
		return error_set(reader->err, E2BIG, "the tests have more than %d files in all",
				 SPEC_MAX_TEST_FILES);
	return r;
}

static int read_test_list(struct request_reader *reader)
{
	const cJSON *tests = json_get(reader->body, "tests");
	size_t max_count =
		reader->is_problem || reader->problem ? SPEC_MAX_TESTS : SPEC_MAX_REQUEST_TESTS;
	int r = field_array(tests, "tests", max_count, reader->err);
	size_t file_count = 0;
	for (const cJSON *item = tests ? tests->child : NULL; item && r == 0; item = item->next)
		r = read_test(reader, item, &file_count);

	const cJSON *expected = expected_in(reader->body);
	bool checks_the_run = json_get(reader->body, "checker") && !reader->spec->tests.count;
	if (r < 0 || (!expected && !checks_the_run))
		return r;
	if (expected && reader->spec->tests.count)
		return error_set(reader->err, EINVAL,
				 "%s makes the request one test, so it cannot stand beside tests",
				 expected->string);
	struct spec_test *test = spec_add_test(reader->spec);
	test->name = xstrdup("1");
	return read_expected(reader, reader->body, "", test);
}

static int read_comparison(struct request_reader *reader)
{
	const cJSON *body = reader->body;
	struct comparison *how = &reader->spec->comparison;
	const char *mode = "";
	int r = field_text(json_get(body, "compare"), "compare", &mode, reader->err);
	if (r < 0)
		return r;
	if (*mode && compare_mode_parse(slice_of(mode), &how->mode) < 0)
		return error_set(
			reader->err, EINVAL,
			"compare \"%s\" is unknown; use lines, exact, tokens, float or kattis",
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
	r = field_flag(json_get(body, "ignore_case"), "ignore_case", &how->ignore_case,
		       reader->err);
	if (json_get(body, "checker") && (how->mode != COMPARE_LINES || how->ignore_case)) {
		reader_warn(reader, "%s was ignored: the checker judges in its place",
			    how->mode != COMPARE_LINES ? "compare" : "ignore_case");
		*how = (struct comparison){ 0 };
	}
	return r;
}

static int read_report(struct request_reader *reader)
{
	const char *glob = "";
	int r = field_text(json_get(reader->body, "report"), "report", &glob, reader->err);
	if (r < 0 || !*glob)
		return r;
	if (reader->spec->tests.count)
		return error_set(
			reader->err, EINVAL,
			"report judges one run by its unit tests, so it cannot stand beside "
			"tests, expected_stdout or checker");
	auto_buf struct buf clean = { 0 };
	r = relative_path_clean(slice_of(glob), &clean, reader->err);
	if (r < 0)
		return error_wrap(reader->err, r, "report");
	reader->spec->report = buf_take(&clean);
	return 0;
}

static int read_return_output(struct request_reader *reader)
{
	struct job_spec *spec = reader->spec;
	int r = reader_return_output(reader, json_get(reader->body, "return_output"),
				     &spec->return_output);
	if (spec->return_output != RETURN_ALL && spec->report && reader->is_problem)
		return error_set(
			reader->err, EINVAL,
			"return_output cannot hide a report's tests, which the program can "
			"read");
	if (spec->return_output != RETURN_ALL && !spec->tests.count) {
		reader_warn(reader, "return_output was ignored: it has no meaning without tests");
		spec->return_output = RETURN_ALL;
	}
	return r;
}

int request_read_tests(struct request_reader *reader)
{
	bool given = false;
	int r = read_comparison(reader);
	if (r == 0)
		r = read_checker_args(reader, reader->body, "", &reader->spec->checker_args,
				      &given);
	if (r == 0)
		r = read_test_list(reader);
	if (r == 0)
		r = read_report(reader);
	if (r == 0)
		r = read_return_output(reader);
	return r < 0 ? r
		     : field_flag(json_get(reader->body, "stop_on_failure"), "stop_on_failure",
				  &reader->spec->stop_on_failure, reader->err);
}
