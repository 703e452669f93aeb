/*
 * A request to Judge0, from its body to its spec and its echo. An input is the Content-Type, a line
 * break, the query, a line break, and the body.
 */
#include <assert.h>

#include "../unit/judge0_example.h"
#include "api/judge0/answer.h"
#include "api/judge0/body.h"
#include "base/utf8.h"
#include "fuzz.h"
#include "spec_check.h"

static void check_answer(const cJSON *json)
{
	auto_buf struct buf printed = { 0 };
	json_print(&printed, json);
	auto_json cJSON *again = NULL;
	assert(utf8_valid(buf_slice(&printed)) &&
	       json_parse(buf_slice(&printed), &again, NULL) == 0);
}

static void check_accepted(const struct judge0_request *request, const struct job_spec *spec,
			   struct judge0_view view)
{
	assert(spec->limits.cpu_ms > 0 && spec->limits.cpu_ms <= 15000 &&
	       spec->limits.output_bytes);
	check_spec_decodes(spec);

	auto_buf struct buf kept = { 0 };
	judge0_request_encode(&kept, request);
	auto_json cJSON *echoed = judge0_request_decode(buf_slice(&kept));
	auto_json cJSON *source = judge0_request_echo(echoed, JUDGE0_SOURCE_CODE, true);
	auto_buf struct buf bytes = { 0 };
	judge0_decode_base64(&bytes, slice_of(cJSON_GetStringValue(source)));
	assert(slice_equal(buf_slice(&bytes),
			   buf_slice(&request->values[JUDGE0_SOURCE_CODE].bytes)));
	auto_json cJSON *answer =
		judge0_submission_to_json(&(struct job_record){ 0 }, buf_slice(&kept), view);
	check_answer(answer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct slice body = { (const char *)data, size };
	struct slice content_type = { 0 }, query = { 0 };
	slice_split(&body, '\n', &content_type);
	slice_split(&body, '\n', &query);
	struct error err;
	struct judge0_view view;
	auto_json cJSON *json = NULL;
	if (judge0_view_read(query, &view, &err) < 0 ||
	    judge0_parse_body(content_type, body, &json, &err) < 0)
		return 0;
	auto_judge0_request struct judge0_request request = { 0 };
	auto_spec struct job_spec spec = { 0 };
	judge0_example_translate(json, view.in_base64, &request, &spec);
	if (request.faults)
		check_answer(request.faults);
	else
		check_accepted(&request, &spec, view);
	return 0;
}
