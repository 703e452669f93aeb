/*
 * A request process: one request at a time, with blocking calls that all have deadlines. It has no
 * privilege and no route to a sandbox. It trusts nginx for the client's address, and nothing that
 * the client sent. It does only small work: nginx buffers that both ways, so a slow client never
 * holds it. The rest goes to the transfer process or the blob pool, once the caller has been
 * checked.
 */
#include <malloc.h>
#include <string.h>
#include <sys/epoll.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/prefork.h"
#include "http/fastcgi_pool.h"
#include "http/routes.h"
#include "http/transfer/transfer_request.h"

/* On a stop, how long to go on with connections that nginx has already made. */
#define DRAIN_MS 1000
#define ACCEPT_RETRY_MS 100
/* nginx's buffers take this much of an answer, however slow its client is. */
#define MAX_ANSWER_BYTES (192 * KIB)

static bool is_read(const struct exchange *exchange)
{
	struct slice method = exchange_param(exchange, "REQUEST_METHOD");
	return slice_is(method, "GET") || slice_is(method, "HEAD");
}

static size_t expected_body_bytes(const struct exchange *exchange)
{
	int64_t max_bytes = exchange->api->settings->max_request_bytes;
	int64_t length = max_bytes;
	if (slice_to_int(exchange_param(exchange, "CONTENT_LENGTH"), 0, max_bytes, &length) < 0)
		return (size_t)max_bytes;
	return (size_t)length;
}

/* In cee's own API the query has no say in an answer that is shared. */
static void name_answer(const struct exchange *exchange, struct buf *out)
{
	buf_add_slice(out, exchange_param(exchange, "DOCUMENT_URI"));
	if (*exchange->base_path)
		buf_printf(out, "?%.*s", SLICE_ARGS(exchange->query));
}

/* If this fails, the exchange is left with a refusal. */
static int pass_on(struct exchange *exchange, int fd, const struct fastcgi_pool *pool)
{
	size_t header_bytes = exchange->headers.len;
	auto_buf struct buf if_revoked = { 0 };
	exchange_fail_unauthorized(exchange, true);
	exchange_frame(exchange, &if_revoked);
	buf_truncate(&exchange->headers, header_bytes);

	auto_buf struct buf if_full = { 0 };
	exchange_fail_transfers_full(exchange);
	exchange_frame(exchange, &if_full);

	auto_buf struct buf answer_name = { 0 };
	if (exchange->needs_turn == TURN_FOR_SHARED_ANSWER)
		name_answer(exchange, &answer_name);

	const struct transfer_request request = {
		.kind = is_read(exchange) ? TRANSFER_READ : TRANSFER_WRITE,
		.needs_blob_store = exchange->needs_turn == TURN_WITH_BLOB_STORE,
		.caller = exchange->caller,
		.input = exchange->request->input,
		.expected_body_bytes = expected_body_bytes(exchange),
		.head = buf_slice(&exchange->request->head),
		.body = is_read(exchange) ? SLICE("") : exchange->body,
		.answer_name = buf_slice(&answer_name),
		.if_full = buf_slice(&if_full),
		.if_revoked = buf_slice(&if_revoked),
	};
	bool is_streamed = exchange->needs_turn == TURN_IN_BLOB_PROCESS;
	return transfer_request_send(is_streamed ? pool->next_for_blobs : pool->next, &request, fd);
}

/* Returns about how much memory the answer took. */
static size_t serve(struct api *api, int fd, const struct fastcgi_pool *pool)
{
	CLEANUP(fastcgi_close) struct fastcgi_request request;
	if (fastcgi_read(&request, fd) < 0)
		return 0;

	CLEANUP(exchange_free)
	struct exchange exchange = {
		.api = api,
		.request = &request,
		.body = buf_slice(&request.body),
		.body_is_incomplete = !request.input.complete,
	};
	routes_dispatch(&exchange);
	/* Some handlers cannot tell beforehand that an answer is large. A read can run again. */
	if (exchange.content.len > MAX_ANSWER_BYTES && is_read(&exchange))
		exchange.needs_turn = TURN_FOR_OWN_ANSWER;
	if (!exchange.needs_turn || pass_on(&exchange, fd, pool) < 0)
		exchange_send(&exchange, fd, exchange.body_is_incomplete);
	log_set_job(NULL);
	return exchange.content.capacity;
}

/* False if no connection was waiting. */
static bool serve_next(struct api *api, const struct fastcgi_pool *pool)
{
	auto_close int fd = fastcgi_accept(pool->listener);
	if (fd < 0) {
		if (fd != -EAGAIN) {
			log_warn("cannot accept a connection: %s", strerror(-fd));
			prefork_sleep_ms(ACCEPT_RETRY_MS);
		}
		return false;
	}
	fastcgi_hold_stop(true);
	if (serve(api, fd, pool) > MIB)
		malloc_trim(0);
	fastcgi_hold_stop(false);
	return true;
}

static int serve_until_stop(struct api *api, const struct fastcgi_pool *pool, struct error *err)
{
	auto_close int epoll = epoll_create1(EPOLL_CLOEXEC);
	/* A connection wakes one idle process, not all of them. */
	struct epoll_event connection = { .events = EPOLLIN | EPOLLEXCLUSIVE };
	struct epoll_event event = { .events = EPOLLIN };
	if (epoll < 0 || epoll_ctl(epoll, EPOLL_CTL_ADD, pool->listener, &connection) < 0 ||
	    epoll_ctl(epoll, EPOLL_CTL_ADD, prefork_stop_fd(), &event) < 0)
		return error_errno(err, "cannot watch the request socket");

	while (!prefork_stopping())
		if (epoll_wait(epoll, &event, 1, -1) > 0)
			serve_next(api, pool);

	int64_t deadline_ms = clock_ms() + DRAIN_MS;
	while (clock_ms() < deadline_ms && serve_next(api, pool))
		;
	return 0;
}

int request_pool_run(void *context, size_t index UNUSED)
{
	const struct fastcgi_pool *pool = context;
	CLEANUP(api_close) struct api api = { 0 };
	struct error err;
	int r = api_open(&api, pool, &err);
	if (r == 0)
		r = serve_until_stop(&api, pool, &err);
	return r < 0 ? pool_report_failure(r, &err) : 0;
}
