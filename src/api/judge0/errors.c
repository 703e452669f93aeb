/* The forms of Judge0's errors. */
#include "api/judge0/handlers.h"

cJSON *judge0_error_to_json(const char *message)
{
	cJSON *json = cJSON_CreateObject();
	json_add_text(json, "error", message);
	return json;
}

/* The form that Judge0's framework gives to what never reaches Judge0's own code. */
static void answer_with_status(struct answer *out, int status, const char *reason)
{
	auto_json cJSON *json = cJSON_CreateObject();
	json_add_int(json, "status", status);
	json_add_text(json, "error", reason);
	answer_set_json(out, status, json);
}

void judge0_answer_error(struct answer *out, enum api_error error, const char *message,
			 UNUSED struct slice context)
{
	if (error == API_UNAUTHORIZED || error == API_KEY_MISSING || error == API_FORBIDDEN)
		return;
	if (error == API_NOT_FOUND) {
		answer_with_status(out, out->status, "Not Found");
		return;
	}
	auto_json cJSON *json =
		judge0_error_to_json(error == API_QUEUE_FULL ? "queue is full" : message);
	answer_set_json(out, out->status, json);
}

void judge0_fail_bad_body(struct exchange *exchange)
{
	auto_answer struct answer answer = { 0 };
	answer_with_status(&answer, 400, "Bad Request");
	exchange_reply_with(exchange, &answer);
}

bool judge0_admit_batch_size(struct exchange *exchange, size_t count)
{
	if (!count)
		exchange_fail(exchange, API_BAD_REQUEST,
			      "there should be at least one submission in a batch");
	else if (count > JUDGE0_MAX_BATCH)
		exchange_fail(exchange, API_BAD_REQUEST,
			      "number of submissions in a batch should be less than or equal to %d",
			      JUDGE0_MAX_BATCH);
	return count && count <= JUDGE0_MAX_BATCH;
}
