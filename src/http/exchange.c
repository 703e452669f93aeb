#include "http/exchange.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "http/address.h"

#define MAX_LINE_BYTES 2048
#define OUTAGE_LOG_INTERVAL_MS 5000
#define TRANSFER_RETRY_SECONDS 5
#define WRITE_TIMEOUT_MS 10000

int api_open(struct api *api, const struct fastcgi_pool *pool, struct error *err)
{
	*api = (struct api){ pool->settings, pool->languages, pool->apis };
	int r = fastcgi_init(err);
	if (r == 0)
		r = store_open(api->settings, &api->store, err);
	if (r == 0)
		r = history_open(api->settings, &api->history, err);
	if (r == 0)
		api->keyring = keyring_new(api->settings, api->store);
	return r;
}

void api_close(struct api *api)
{
	keyring_free(&api->keyring);
	blobs_close(&api->blobs);
	history_close(&api->history);
	store_close(&api->store);
}

void exchange_free(struct exchange *exchange)
{
	record_free(&exchange->job);
	buf_free(&exchange->context);
	buf_free(&exchange->headers);
	buf_free(&exchange->content);
}

struct slice exchange_param(const struct exchange *exchange, const char *name)
{
	return fastcgi_param(exchange->request, name);
}

size_t exchange_max_read_bytes(const struct exchange *exchange)
{
	return exchange->has_turn ? 0 : LARGE_BYTES;
}

bool exchange_require_turn(struct exchange *exchange)
{
	if (!exchange->has_turn)
		exchange->needs_turn = TURN_FOR_OWN_ANSWER;
	return exchange->has_turn;
}

bool exchange_require_blob_store(struct exchange *exchange)
{
	if (!exchange->api->blobs)
		exchange->needs_turn = TURN_WITH_BLOB_STORE;
	return exchange->api->blobs;
}

void exchange_header(struct exchange *exchange, const char *format, ...)
{
	char line[MAX_LINE_BYTES];
	va_list args;
	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	for (const char *at = line; *at; at++)
		if ((unsigned char)*at >= ' ')
			buf_add_byte(&exchange->headers, *at);
	buf_add_text(&exchange->headers, "\r\n");
}

void exchange_reply(struct exchange *exchange, int status, const char *content_type)
{
	exchange->status = status;
	exchange->content_type = content_type;
}

void exchange_reply_text(struct exchange *exchange, const char *text)
{
	buf_add_text(&exchange->content, text);
	exchange_reply(exchange, 200, "text/plain; charset=utf-8");
}

void exchange_reply_json(struct exchange *exchange, const cJSON *json)
{
	json_print(&exchange->content, json);
	buf_add_byte(&exchange->content, '\n');
	exchange_reply(exchange, 200, JSON_TYPE);
}

void exchange_reply_with(struct exchange *exchange, struct answer *answer)
{
	buf_free(&exchange->content);
	exchange->content = answer->content;
	answer->content = (struct buf){ 0 };
	exchange_reply(exchange, answer->status, answer->content_type);
}

void exchange_fail(struct exchange *exchange, enum api_error error, const char *format, ...)
{
	char message[MAX_LINE_BYTES];
	va_list args;
	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);

	auto_buf struct buf masked = { 0 };
	if (exchange->is_public)
		address_print_masked(&masked, slice_of(message));

	int status = api_error_status(error);
	auto_answer struct answer answer = { .status = status };
	exchange->served->front_end->answer_error(&answer, error,
						  exchange->is_public ? buf_text(&masked) : message,
						  buf_slice(&exchange->context));
	exchange_reply_with(exchange, &answer);
	if (status == 429 || status == 503)
		exchange_header(exchange, "Retry-After: %" PRId64,
				exchange->retry_after_seconds > 0 ? exchange->retry_after_seconds
								  : 1);
}

void exchange_fail_input(struct exchange *exchange, int code, const struct error *err)
{
	exchange_fail(exchange, code == -E2BIG ? API_TOO_LARGE : API_BAD_REQUEST, "%s",
		      err->message);
}

void exchange_fail_unauthorized(struct exchange *exchange, bool sent_key)
{
	exchange_header(exchange, "WWW-Authenticate: Bearer");
	exchange_fail(exchange, sent_key ? API_UNAUTHORIZED : API_KEY_MISSING, "%s",
		      sent_key ? "the API key is unknown, or has been revoked"
			       : "an API key is needed, in X-API-Key, Authorization: Bearer "
				 "or ?api_key=");
}

void exchange_fail_transfers_full(struct exchange *exchange)
{
	exchange->retry_after_seconds = TRANSFER_RETRY_SECONDS;
	exchange_fail(exchange, API_TRANSFERS_FULL,
		      "too many large requests and answers are waiting for their turn, or this one "
		      "was too slow; try again shortly");
}

static const char *store_name(enum api_error error)
{
	if (error == API_BLOB_STORE_UNAVAILABLE)
		return "the blob store";
	return error == API_HISTORY_UNAVAILABLE ? "Postgres" : "Redis";
}

void exchange_fail_away(struct exchange *exchange, enum api_error error, const struct error *cause)
{
	if (clock_ms() >= exchange->api->quiet_until_ms) {
		exchange->api->quiet_until_ms = clock_ms() + OUTAGE_LOG_INTERVAL_MS;
		log_error("answering 503: %s", cause->message);
	}
	exchange_fail(exchange, error, "%s is not available; try again shortly", store_name(error));
}

static const char *reason_phrase(int status)
{
	static const struct {
		int status;
		const char *phrase;
	} phrases[] = {
		{ 200, "OK" },
		{ 201, "Created" },
		{ 202, "Accepted" },
		{ 204, "No Content" },
		{ 400, "Bad Request" },
		{ 401, "Unauthorized" },
		{ 403, "Forbidden" },
		{ 404, "Not Found" },
		{ 405, "Method Not Allowed" },
		{ 409, "Conflict" },
		{ 413, "Content Too Large" },
		{ 415, "Unsupported Media Type" },
		{ 422, "Unprocessable Content" },
		{ 429, "Too Many Requests" },
		{ 500, "Internal Server Error" },
		{ 503, "Service Unavailable" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(phrases); i++)
		if (phrases[i].status == status)
			return phrases[i].phrase;
	return "Error";
}

void exchange_print_head(struct buf *out, int status, const char *content_type, int64_t length,
			 struct slice headers)
{
	buf_printf(out, "Status: %d %s\r\nCache-Control: no-store\r\n", status,
		   reason_phrase(status));
	if (content_type)
		buf_printf(out, "Content-Type: %s\r\n", content_type);
	if (content_type && length >= 0)
		buf_printf(out, "Content-Length: %" PRId64 "\r\n", length);
	buf_add_slice(out, headers);
	buf_add_text(out, "\r\n");
}

void exchange_frame(const struct exchange *exchange, struct buf *out)
{
	auto_buf struct buf head = { 0 };
	if (exchange->status)
		exchange_print_head(&head, exchange->status, exchange->content_type,
				    (int64_t)exchange->content.len, buf_slice(&exchange->headers));
	else
		buf_printf(&head, "%s\r\n", buf_text(&exchange->headers));
	fastcgi_frame(out, buf_slice(&head));
	fastcgi_frame(out, buf_slice(&exchange->content));
	fastcgi_frame_end(out);
}

void exchange_send(const struct exchange *exchange, int fd, bool body_is_coming)
{
	auto_buf struct buf answer = { 0 };
	exchange_frame(exchange, &answer);
	int64_t deadline_ms = clock_ms() + WRITE_TIMEOUT_MS;
	int r = fcntl(fd, F_SETFL, O_NONBLOCK) < 0
			? -errno
			: io_write_all(fd, buf_slice(&answer), deadline_ms);
	/* While nginx is still sending, it would take our close for a crash. So it closes first. */
	if (r == 0 && body_is_coming)
		r = shutdown(fd, SHUT_WR) < 0 ? -errno : io_wait(fd, POLLRDHUP, deadline_ms);
	if (r < 0)
		log_debug("nginx did not take an answer: %s", strerror(-r));
}
