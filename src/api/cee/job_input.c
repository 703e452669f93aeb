/* POST /jobs/{id}/stdin. */
#include <inttypes.h>
#include <string.h>

#include "api/cee/handlers.h"
#include "http/job_lookup.h"
#include "http/query.h"
#include "store/queue/input.h"

static void answer(struct exchange *exchange, enum input_outcome outcome, int64_t total_bytes)
{
	switch (outcome) {
	case INPUT_ADDED:
		exchange_header(exchange, "Input-Length: %" PRId64, total_bytes);
		exchange_reply(exchange, 204, NULL);
		break;
	case INPUT_JOB_ENDED:
		exchange_fail(exchange, API_ALREADY_ENDED, "the job has already ended");
		break;
	case INPUT_NOT_OPEN:
		exchange_fail(exchange, API_INPUT_CLOSED,
			      "the job takes no more input: it was submitted without stdin_open");
		break;
	case INPUT_CLOSED:
		exchange_fail(exchange, API_INPUT_CLOSED, "the job's input has been closed");
		break;
	case INPUT_GAP:
		exchange_fail(exchange, API_INPUT_GAP,
			      "offset is past the input's end, which is at %" PRId64, total_bytes);
		break;
	case INPUT_FULL:
		exchange->retry_after_seconds = 1;
		exchange_fail(
			exchange, API_INPUT_FULL,
			"at most %zu bytes may wait for the program to read them; none of this "
			"was taken",
			INPUT_MAX_UNREAD_BYTES);
		break;
	case INPUT_NO_ROOM:
		exchange->retry_after_seconds = 1;
		exchange_fail(exchange, API_STORAGE_FULL,
			      "there is no room for the input in MAX_STORED_MB or the tenant's "
			      "max_stored_mb");
		break;
	}
}

void handle_job_input(struct exchange *exchange)
{
	struct input_post post = { exchange->body, .offset = -1 };
	struct error err;
	if (query_int(exchange->query, "offset", 0, INT64_C(1) << 48, &post.offset, &err) < 0 ||
	    query_bool(exchange->query, "close", &post.closes, &err) < 0) {
		exchange_fail(exchange, API_BAD_REQUEST, "%s", err.message);
		return;
	}
	/* The operator can see every job, but does not type into them. */
	if (strcmp(exchange->caller.tenant, exchange->job.tenant) != 0) {
		exchange_fail(exchange, API_FORBIDDEN,
			      "only the job's own tenant can send it input");
		return;
	}
	if (post.bytes.len > INPUT_MAX_UNREAD_BYTES / 2) {
		exchange_fail(exchange, API_TOO_LARGE,
			      "one call can send at most %zu bytes of input; send it in pieces",
			      INPUT_MAX_UNREAD_BYTES / 2);
		return;
	}
	int64_t total_bytes = 0;
	int r = exchange->job.verdict
			? INPUT_JOB_ENDED
			: store_post_input(exchange->api->store, exchange->job.id,
					   exchange->job.tenant, &post, &total_bytes, &err);
	if (r < 0)
		job_lookup_fail(exchange, r, API_STORE_UNAVAILABLE, &err);
	else
		answer(exchange, (enum input_outcome)r, total_bytes);
}
