/* The JSON scan, languages.json, a request, and the comparison of what a request holds. */
#include <assert.h>
#include <string.h>

#include "api/cee/request.h"
#include "base/json.h"
#include "base/log.h"
#include "base/utf8.h"
#include "fuzz.h"

#define ONE_LANGUAGE "{\"c\":{\"image\":\"i\",\"filename\":\"m.c\",\"run_command\":\"r\"}}"

static const struct settings settings = { .docker_timeout_ms = 1, .docker_memory_limit = MIB };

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

static void check_request(const struct job_request *request)
{
	for (size_t i = 0; i < request->file_count; i++) {
		auto_buf struct buf path = { 0 };
		buf_printf(&path, "/%s/", request->files[i].path);
		assert(!strstr(path.data, "/../") && !strstr(path.data, "//"));
	}
	assert(request->timeout_ms == 1 && request->memory_mb == 1);
	for (size_t i = 0; i < request->test_count; i++) {
		CLEANUP(difference_free) struct difference difference = { 0 };
		compare_output(request->compare, request->tolerance,
			       buf_slice(&request->tests[i].expected_stdout),
			       request->tests[i].stdin_bytes, &difference);
		assert(difference.actual.len <= COMPARE_EXCERPT_BYTES);
	}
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
	auto_request struct job_request *request = NULL;
	if (request_parse(text, &known, &request, &err) == 0)
		check_request(request);
	return 0;
}
