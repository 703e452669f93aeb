/* The JSON scan, languages.json, a request, a problem, and the judging of what those hold. */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "api/cee/request/problem.h"
#include "api/cee/request/request.h"
#include "base/alloc.h"
#include "base/json.h"
#include "base/log.h"
#include "base/utf8.h"
#include "fuzz.h"
#include "judge/comparer.h"
#include "judge/test_plan.h"
#include "spec_check.h"

#define ONE_LANGUAGE "{\"c\":{\"image\":\"i\",\"filename\":\"m.c\",\"run_command\":\"r\"}}"
#define ON_PROBLEM "{\"language\":\"c\",\"code\":\"x\",\"problem\":\"p\"}"

static char *callback_hosts[] = { (char[]){ "hooks.example" }, (char[]){ "[2001:db8::7]:8443" },
				  NULL };
static const struct settings settings = { .docker_timeout_ms = 1,
					  .docker_memory_limit = MIB,
					  .docker_tmpfs_size_mb = 1,
					  .docker_pids_limit = 8,
					  .max_request_bytes = 64,
					  .max_judged_output_mb = 1,
					  .callback_allowed_hosts = { callback_hosts, 2 } };

/* A digest's first digit tells of its blob: 0 is not held, and 1 is empty. The others all hold
 * this. */
#define BLOB_TEXT "a\r\n"

static int blob_sizes(UNUSED void *context, const struct strv *digests, int64_t *sizes,
		      UNUSED struct error *err)
{
	for (size_t i = 0; i < digests->count; i++) {
		char first = digests->items[i][0];
		sizes[i] = first == '0' ? -1 : first == '1' ? 0 : (int64_t)strlen(BLOB_TEXT);
	}
	return 0;
}

static int read_blob(UNUSED void *context, UNUSED const char *digest, struct buf *out,
		     UNUSED struct error *err)
{
	buf_add_text(out, BLOB_TEXT);
	return 0;
}

static int write_blob(UNUSED void *context, const char *digest, struct slice bytes,
		      UNUSED struct error *err)
{
	assert(strcmp(digest, digest_hex(bytes).text) == 0);
	return 0;
}

static int read_problem(void *context, UNUSED const char *name, struct buf *out,
			UNUSED int64_t *version, UNUSED struct error *err)
{
	buf_add_slice(out, buf_slice(context));
	return out->len ? 0 : -ENOENT;
}

static void check_printing(struct slice text)
{
	auto_json cJSON *json = NULL;
	if (json_parse(text, &json, NULL) < 0)
		return;
	auto_buf struct buf printed = { 0 };
	json_print(&printed, json);
	assert(utf8_valid(buf_slice(&printed)));
	auto_json cJSON *again = NULL;
	assert(json_parse(buf_slice(&printed), &again, NULL) == 0);
}

static bool passes(const struct job_spec *spec, const struct spec_test *test)
{
	if (content_is_blob(test->input) || content_is_blob(test->expected))
		return true;
	CLEANUP(difference_free) struct difference difference = { 0 };
	struct comparison how = spec_test_comparison(spec, test);
	auto_comparer struct comparer *comparer =
		comparer_new(&how, spec_content(spec, test->expected));
	comparer_feed(comparer, spec_content(spec, test->input));
	bool same = comparer_finish(comparer, &difference);
	assert(difference.actual.len <= COMPARE_EXCERPT_BYTES);
	return same;
}

/* Judges a program that prints its input. */
static void check_judging(const struct job_spec *spec)
{
	auto_result struct job_result result = {
		.tests = xcalloc(spec->tests.count, sizeof(*result.tests)),
		.test_count = spec->tests.count,
	};
	for (size_t i = 0; i < result.test_count; i++)
		result.tests[i].run.verdict = VERDICT_SKIPPED;
	auto_test_plan struct test_plan *plan = test_plan_new(spec, &result);
	for (struct planned_test next; test_plan_next(plan, &next);) {
		if (next.reused)
			continue;
		struct run_result *run = &result.tests[next.index].run;
		assert(run->verdict == VERDICT_SKIPPED);
		run->verdict = passes(spec, &spec->tests.items[next.index]) ? VERDICT_OK
									    : VERDICT_WRONG_ANSWER;
		test_plan_record(plan, (struct checker_score){ 0 });
	}
	test_plan_finish(plan);
	assert(result.run.verdict < JOB_VERDICT_COUNT && isfinite(result.score.value));
	assert(result.passed_count < result.test_count ||
	       result.run.verdict != VERDICT_WRONG_ANSWER);
}

static void check_spec(const struct job_spec *spec)
{
	for (size_t i = 0; i < spec->files.count; i++) {
		auto_buf struct buf path = { 0 };
		buf_printf(&path, "/%s/", spec->files.items[i].path);
		assert(!strstr(path.data, "/../") && !strstr(path.data, "//"));
	}
	assert(spec->limits.wall_ms == 1 && spec->limits.memory_mb == 1);
	if (spec->tests.count)
		check_judging(spec);
	check_spec_decodes(spec);
}

static void check_request(struct slice body, const struct request_rules *rules)
{
	auto_spec struct job_spec spec = { 0 };
	auto_strv struct strv warnings = { 0 };
	struct error err;
	if (request_to_spec(body, rules, &spec, &warnings, &err) == 0)
		check_spec(&spec);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct languages known;
	if (!known.count && languages_parse(SLICE(ONE_LANGUAGE), &settings, &known, NULL) < 0)
		abort();
	log_set_level(LEVEL_ERROR);
	struct slice text = { (const char *)data, size };
	struct error err;
	check_printing(text);

	auto_languages struct languages languages = { 0 };
	languages_parse(text, &settings, &languages, &err);
	auto_buf struct buf problem = { 0 };
	auto_request_store struct request_store store = { &problem, blob_sizes, read_blob,
							  write_blob, read_problem };
	struct request_rules rules = { .settings = &settings,
				       .languages = &known,
				       .store = &store };
	check_request(text, &rules);
	request_store_free(&store);
	auto_strv struct strv warnings = { 0 };
	if (problem_prepare(text, &rules, &problem, &warnings, &err) >= 0)
		check_request(SLICE(ON_PROBLEM), &rules);
	return 0;
}
