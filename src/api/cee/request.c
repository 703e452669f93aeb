#include "api/cee/request.h"

#include <math.h>
#include <string.h>

#include "api/cee/request_files.h"
#include "base/alloc.h"
#include "base/field.h"
#include "base/relative_path.h"
#include "base/utf8.h"

#define DEFAULT_TOLERANCE 1e-6
#define MAX_WARNINGS 16

static const char *const request_fields[] = {
	"language", "code",    "files",	    "stdin",	       "timeout_ms",   "memory_mb", "args",
	"tests",    "compare", "tolerance", "stop_on_failure", "output_files", "live",	    NULL,
};
static const char *const test_fields[] = { "name", "stdin", "args", "expected_stdout", NULL };

static void warn_of_unknown(const cJSON *object, const char *const known[], const char *prefix,
			    struct strv *warnings)
{
	for (const cJSON *member = object->child; member; member = member->next) {
		size_t i = 0;
		while (known[i] && strcmp(known[i], member->string) != 0)
			i++;
		if (!known[i] && warnings->count < MAX_WARNINGS)
			strv_push(warnings, xasprintf("unknown field \"%s%s\" was ignored", prefix,
						      utf8_excerpt(slice_of(member->string)).text));
	}
}

static int read_language(const cJSON *body, const struct languages *languages,
			 struct job_request *request, struct error *err)
{
	const char *name = "";
	int r = field_text(json_get(body, "language"), "language", &name, err);
	if (r < 0)
		return r;
	if (!*name)
		return error_set(err, EINVAL, "language is required");
	return languages_require(languages, slice_of(name), &request->language, err);
}

static int read_limit(const cJSON *body, const char *name, int64_t max, int64_t *out,
		      struct error *err)
{
	int64_t wanted = max;
	int r = field_count(json_get(body, name), name, &wanted, err);
	*out = wanted < max ? wanted : max;
	return r;
}

static int read_args(const cJSON *value, const char *name, struct strv *args, struct error *err)
{
	int r = field_list(value, name, REQUEST_MAX_ARGS, args, err);
	size_t bytes = 0;
	for (size_t i = 0; i < args->count; i++)
		bytes += strlen(args->items[i]);
	if (r == 0 && bytes > REQUEST_MAX_ARGS_BYTES)
		return error_set(err, E2BIG, "%s has %zu bytes in all; the limit is %zu", name,
				 bytes, REQUEST_MAX_ARGS_BYTES);
	return r;
}

static int read_run(const cJSON *body, struct job_request *request, struct error *err)
{
	const struct language *language = request->language;
	int r = field_content(json_get(body, "stdin"), "stdin", &request->stdin_bytes, err);
	if (r == 0)
		r = read_args(json_get(body, "args"), "args", &request->args, err);
	if (r == 0)
		r = read_limit(body, "timeout_ms", language->timeout_ms, &request->timeout_ms, err);
	if (r == 0)
		r = read_limit(body, "memory_mb", language->memory_mb, &request->memory_mb, err);
	return r < 0 ? r : field_flag(json_get(body, "live"), "live", &request->live, err);
}

static int read_test_name(const cJSON *item, size_t index, struct job_test *test, struct error *err)
{
	struct field_name name = field_name("tests[%zu].name", index);
	const char *text = "";
	int r = field_text(json_get(item, "name"), name.text, &text, err);
	if (r == 0 && strlen(text) > REQUEST_MAX_NAME_BYTES)
		return error_set(err, E2BIG, "%s has %zu bytes; the limit is %d", name.text,
				 strlen(text), REQUEST_MAX_NAME_BYTES);
	test->name = *text ? xstrdup(text) : xasprintf("%zu", index + 1);
	return r;
}

static int read_test(const cJSON *item, struct job_request *request, struct error *err)
{
	size_t index = request->test_count++;
	struct job_test *test = &request->tests[index];
	if (!cJSON_IsObject(item))
		return field_wrong_type(item, field_name("tests[%zu]", index).text, "an object",
					err);
	warn_of_unknown(item, test_fields, field_name("tests[%zu].", index).text,
			&request->warnings);

	const cJSON *input = json_get(item, "stdin");
	const cJSON *args = json_get(item, "args");
	const cJSON *expected = json_get(item, "expected_stdout");
	int r = read_test_name(item, index, test, err);
	if (r == 0)
		r = field_content(input, field_name("tests[%zu].stdin", index).text,
				  &test->own_stdin, err);
	if (r == 0)
		r = read_args(args, field_name("tests[%zu].args", index).text, &test->own_args,
			      err);
	if (r == 0)
		r = field_content(expected, field_name("tests[%zu].expected_stdout", index).text,
				  &test->expected_stdout, err);
	test->stdin_bytes = buf_slice(input ? &test->own_stdin : &request->stdin_bytes);
	test->args = args ? &test->own_args : &request->args;
	test->has_expected = expected;
	return r;
}

static int read_tests(const cJSON *body, struct job_request *request, struct error *err)
{
	const cJSON *tests = json_get(body, "tests");
	int r = field_array(tests, "tests", REQUEST_MAX_TESTS, err);
	if (r < 0 || !tests)
		return r;
	request->tests = xcalloc((size_t)cJSON_GetArraySize(tests), sizeof(*request->tests));
	for (const cJSON *item = tests->child; item && r == 0; item = item->next)
		r = read_test(item, request, err);
	return r;
}

static int read_judging(const cJSON *body, struct job_request *request, struct error *err)
{
	const char *mode = "";
	int r = field_text(json_get(body, "compare"), "compare", &mode, err);
	if (r < 0)
		return r;
	if (*mode && compare_mode_parse(slice_of(mode), &request->compare) < 0)
		return error_set(err, EINVAL,
				 "compare \"%s\" is unknown; use lines, exact, tokens or float",
				 utf8_excerpt(slice_of(mode)).text);

	const cJSON *tolerance = json_get(body, "tolerance");
	request->tolerance = DEFAULT_TOLERANCE;
	if (tolerance && (json_to_number(tolerance, &request->tolerance) < 0 ||
			  request->tolerance < 0 || !isfinite(request->tolerance)))
		return error_set(err, EINVAL,
				 "tolerance must be a finite number that is not negative");
	if (tolerance && request->compare != COMPARE_FLOAT)
		strv_add(&request->warnings,
			 "tolerance was ignored, since compare is not \"float\"");
	return field_flag(json_get(body, "stop_on_failure"), "stop_on_failure",
			  &request->stop_on_failure, err);
}

static int read_globs(const cJSON *body, struct job_request *request, struct error *err)
{
	auto_strv struct strv globs = { 0 };
	int r = field_list(json_get(body, "output_files"), "output_files", REQUEST_MAX_GLOBS,
			   &globs, err);
	for (size_t i = 0; i < globs.count && r == 0; i++) {
		auto_buf struct buf glob = { 0 };
		r = relative_path_clean(slice_of(globs.items[i]), &glob, err);
		if (r < 0)
			return error_wrap(err, r, "output_files[%zu]", i);
		strv_push(&request->output_files, buf_take(&glob));
	}
	return r;
}

int request_parse(struct slice body, const struct languages *languages, struct job_request **out,
		  struct error *err)
{
	static int (*const readers[])(const cJSON *, struct job_request *, struct error *) = {
		request_read_files, read_run, read_tests, read_judging, read_globs,
	};
	auto_json cJSON *json = NULL;
	int r = json_parse(body, &json, err);
	if (r < 0)
		return error_wrap(err, r, "request body");
	if (!cJSON_IsObject(json))
		return field_wrong_type(json, "the request body", "a JSON object", err);

	auto_request struct job_request *request = xcalloc(1, sizeof(*request));
	warn_of_unknown(json, request_fields, "", &request->warnings);
	r = read_language(json, languages, request, err);
	for (size_t i = 0; i < ARRAY_SIZE(readers) && r == 0; i++)
		r = readers[i](json, request, err);
	if (r < 0)
		return r;
	*out = TAKE_PTR(request);
	return 0;
}

void job_files_free(struct job_file *files, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free(files[i].path);
		buf_free(&files[i].content);
	}
	free(files);
}

void request_free(struct job_request **owner)
{
	struct job_request *request = TAKE_PTR(*owner);
	if (!request)
		return;
	job_files_free(request->files, request->file_count);
	for (size_t i = 0; i < request->test_count; i++) {
		free(request->tests[i].name);
		buf_free(&request->tests[i].expected_stdout);
		buf_free(&request->tests[i].own_stdin);
		strv_free(&request->tests[i].own_args);
	}
	free(request->tests);
	buf_free(&request->stdin_bytes);
	strv_free(&request->args);
	strv_free(&request->output_files);
	strv_free(&request->warnings);
	free(request);
}
