/* The JSON scan, languages.json, a request, and the comparison of what a request holds. */
#include <assert.h>
#include <string.h>

#include "api/cee/request.h"
#include "base/json.h"
#include "base/log.h"
#include "base/utf8.h"
#include "fuzz.h"
#include "job/spec_format.h"
#include "judge/comparer.h"

#define ONE_LANGUAGE "{\"c\":{\"image\":\"i\",\"filename\":\"m.c\",\"run_command\":\"r\"}}"

static const struct settings settings = { .docker_timeout_ms = 1,
					  .docker_memory_limit = MIB,
					  .docker_tmpfs_size_mb = 1,
					  .docker_pids_limit = 8,
					  .max_judged_output_mb = 1 };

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

static void check_spec(const struct job_spec *spec)
{
	for (size_t i = 0; i < spec->files.count; i++) {
		auto_buf struct buf path = { 0 };
		buf_printf(&path, "/%s/", spec->files.items[i].path);
		assert(!strstr(path.data, "/../") && !strstr(path.data, "//"));
	}
	assert(spec->limits.wall_ms == 1 && spec->limits.memory_mb == 1);
	for (size_t i = 0; i < spec->tests.count; i++) {
		const struct spec_test *test = &spec->tests.items[i];
		CLEANUP(difference_free) struct difference difference = { 0 };
		auto_comparer struct comparer *comparer =
			comparer_new(&spec->comparison, spec_content(spec, test->expected));
		comparer_feed(comparer, spec_content(spec, test->input));
		comparer_finish(comparer, &difference);
		assert(difference.actual.len <= COMPARE_EXCERPT_BYTES);
	}

	/* A worker accepts whatever the API does. */
	auto_buf struct buf stored = { 0 };
	spec_encode(&stored, spec);
	auto_spec struct job_spec decoded = { 0 };
	int rc = spec_decode(buf_slice(&stored), &decoded, NULL);
	assert(rc == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct languages known;
	if (!known.count)
		languages_parse(SLICE(ONE_LANGUAGE), &settings, &known, NULL);
	log_set_level(LEVEL_ERROR);
	struct slice text = { (const char *)data, size };
	struct error err;
	check_printing(text);

	auto_languages struct languages languages = { 0 };
	languages_parse(text, &settings, &languages, &err);
	auto_spec struct job_spec spec = { 0 };
	auto_strv struct strv warnings = { 0 };
	struct request_rules rules = { .settings = &settings, .languages = &known };
	if (request_to_spec(text, &rules, &spec, &warnings, &err) == 0)
		check_spec(&spec);
	return 0;
}
