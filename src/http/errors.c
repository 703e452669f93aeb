#include "http/errors.h"

#include "base/cleanup.h"

static const struct {
	int status;
	const char *code;
} errors[] = {
	[API_BAD_REQUEST] = { 400, "bad_request" },
	[API_UNKNOWN_LANGUAGE] = { 400, "unknown_language" },
	[API_LANGUAGE_UNAVAILABLE] = { 400, "language_unavailable" },
	[API_UNAUTHORIZED] = { 401, "unauthorized" },
	[API_KEY_MISSING] = { 401, "unauthorized" },
	[API_FORBIDDEN] = { 403, "forbidden" },
	[API_FOREIGN_ORIGIN] = { 403, "foreign_origin" },
	[API_FOREIGN_HOST] = { 403, "foreign_host" },
	[API_NOT_FOUND] = { 404, "not_found" },
	[API_UNKNOWN_PROBLEM] = { 404, "unknown_problem" },
	[API_METHOD_NOT_ALLOWED] = { 405, "method_not_allowed" },
	[API_ALREADY_ENDED] = { 409, "already_ended" },
	[API_IDEMPOTENCY_CONFLICT] = { 409, "idempotency_conflict" },
	[API_MISSING_BLOBS] = { 409, "missing_blobs" },
	[API_BLOB_IN_USE] = { 409, "blob_in_use" },
	[API_INPUT_CLOSED] = { 409, "input_closed" },
	[API_INPUT_GAP] = { 409, "input_gap" },
	[API_TOO_LARGE] = { 413, "too_large" },
	[API_BATCH_FULL] = { 413, "batch_full" },
	[API_UNSUPPORTED_ENCODING] = { 415, "unsupported_encoding" },
	[API_RATE_LIMITED] = { 429, "rate_limited" },
	[API_QUOTA_EXCEEDED] = { 429, "quota_exceeded" },
	[API_INPUT_FULL] = { 429, "input_full" },
	[API_QUEUE_FULL] = { 503, "queue_full" },
	[API_STORAGE_FULL] = { 503, "storage_full" },
	[API_TRANSFERS_FULL] = { 503, "transfers_full" },
	[API_NO_REPLICAS] = { 503, "no_replicas" },
	[API_STORE_UNAVAILABLE] = { 503, "store_unavailable" },
	[API_BLOB_STORE_UNAVAILABLE] = { 503, "blob_store_unavailable" },
	[API_HISTORY_UNAVAILABLE] = { 503, "history_unavailable" },
	[API_NOT_READY] = { 503, "not_ready" },
	[API_FLOOD_LIMITED] = { 429, "flood_limited" },
	[API_INTERNAL_ERROR] = { 500, "internal_error" },
	[API_UNAVAILABLE] = { 502, "api_unavailable" },
	[API_TIMED_OUT] = { 504, "api_unavailable" },
};

const size_t api_error_count = ARRAY_SIZE(errors);

int api_error_status(enum api_error error)
{
	return errors[error].status;
}

const char *api_error_code(enum api_error error)
{
	return errors[error].code;
}
