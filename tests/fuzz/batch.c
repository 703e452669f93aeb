/* The body of POST /submit/batch, and a line of the input of `cee batch`. */
#include <assert.h>

#include "api/cee/request/batch_request.h"
#include "base/alloc.h"
#include "client/batch/line.h"
#include "fuzz.h"

#define MAX_BYTES (64 * KIB)

/* A job's own text wins over any default. */
static void check_job(const struct batch_request *request, const cJSON *job)
{
	auto_buf struct buf text = { 0 };
	auto_buf struct buf key = { 0 };
	if (batch_request_merge(request, job, &text, &key, NULL) < 0)
		return;
	assert(key.len <= MAX_IDEMPOTENCY_KEY_BYTES);
	auto_json cJSON *merged = NULL;
	int rc = json_parse_large(buf_slice(&text), &merged, NULL);
	assert(rc == 0 && cJSON_IsObject(merged) && !json_get(merged, "idempotency_key"));
	for (const cJSON *own = job->child; own; own = own->next) {
		const cJSON *kept = json_get(merged, own->string);
		if (cJSON_IsNull(own))
			assert(!kept);
		else if (cJSON_IsString(own) && !slice_is(slice_of(own->string), "idempotency_key"))
			assert(cJSON_Compare(own, kept, true));
	}
}

/* Whatever the line, what is written for it is JSON, with the label that it had. */
static void check_line(struct slice text)
{
	CLEANUP(batch_line_free) struct batch_line *line = xcalloc(1, sizeof(*line));
	batch_line_parse(line, text, "run");
	auto_json cJSON *request = NULL;
	if (line->state == LINE_UNSENT) {
		json_parse(text, &request, NULL);
		batch_line_fail(line, "code", "message");
	}
	auto_json cJSON *written = NULL;
	int rc = json_parse_large(buf_slice(&line->text), &written, NULL);
	assert(rc == 0 || !text.len);
	auto_buf struct buf label = { 0 };
	auto_buf struct buf copy = { 0 };
	json_print(&label, json_get(request, "label"));
	json_print(&copy, json_get(written, "label"));
	assert(slice_equal(buf_slice(&label), buf_slice(&copy)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct slice text = { (const char *)data, size };
	auto_batch_request struct batch_request request = { 0 };
	if (batch_request_parse(text, MAX_BYTES, &request, NULL) == 0)
		for (const cJSON *job = request.jobs->child; job; job = job->next)
			check_job(&request, job);
	check_line(slice_trim(text));
	return 0;
}
