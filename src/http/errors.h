/* The errors that the API answers with. Each front end gives them its own form. */
#pragma once

#include <stddef.h>

enum api_error {
	API_BAD_REQUEST,
	API_UNKNOWN_LANGUAGE,
	API_LANGUAGE_UNAVAILABLE,
	/* The request has a key that opens nothing, or has none. */
	API_UNAUTHORIZED,
	API_KEY_MISSING,
	API_FORBIDDEN,
	API_FOREIGN_ORIGIN,
	API_FOREIGN_HOST,
	API_NOT_FOUND,
	API_UNKNOWN_PROBLEM,
	API_METHOD_NOT_ALLOWED,
	API_ALREADY_ENDED,
	API_IDEMPOTENCY_CONFLICT,
	API_MISSING_BLOBS,
	API_BLOB_IN_USE,
	API_INPUT_CLOSED,
	API_INPUT_GAP,
	API_TOO_LARGE,
	API_BATCH_FULL,
	API_UNSUPPORTED_ENCODING,
	API_RATE_LIMITED,
	API_QUOTA_EXCEEDED,
	API_INPUT_FULL,
	API_QUEUE_FULL,
	API_STORAGE_FULL,
	API_TRANSFERS_FULL,
	API_NO_REPLICAS,
	API_STORE_UNAVAILABLE,
	API_BLOB_STORE_UNAVAILABLE,
	API_HISTORY_UNAVAILABLE,
	API_NOT_READY,
	/* The rest are nginx's, though a front end may use them too. */
	API_FLOOD_LIMITED,
	API_INTERNAL_ERROR,
	API_UNAVAILABLE,
	API_TIMED_OUT,
};

/* The errors are numbered from 0 to below this. */
extern const size_t api_error_count;

int api_error_status(enum api_error error);
/* The stable "code" of the answer. */
const char *api_error_code(enum api_error error);
