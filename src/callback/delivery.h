/* The HTTP request of one try. Of the answer, only the status and Retry-After are used. */
#pragma once

#include "callback/url.h"
#include "store/callbacks/callbacks.h"

/* Starts zeroed, but for `try` and `form`. It must not move while it has a request. */
struct delivery {
	struct callback_try *try;
	const struct callback_form *form;
	struct callback_url url;
	struct buf body;

	/* NULL until the request has been made. Its CURLINFO_PRIVATE is the delivery. */
	CURL *request;
	struct curl_slist *headers;
	size_t answer_bytes;
	int64_t retry_after_seconds;
	size_t refused_addresses, other_addresses;
	char failure[CURL_ERROR_SIZE];

	struct delivery *next;
};

/* Signs the body, and makes the request, for the caller to add to a multi handle. */
int delivery_make_request(struct delivery *delivery, const struct settings *settings,
			  struct error *err);
/* Once the request has ended with `result`. */
struct callback_outcome delivery_outcome(const struct delivery *delivery, CURLcode result);
/* Frees all but its try. Remove the request from its multi handle first. */
void delivery_free(struct delivery *delivery);
