/*
 * A request process: one request at a time, with blocking calls that all have deadlines. It has no
 * privilege and no route to a sandbox. It trusts nginx for the client's address, and nothing that
 * the client sent. nginx buffers both ways, so a slow client never holds it.
 */
#include <fcntl.h>
#include <malloc.h>
#include <string.h>
#include <sys/epoll.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/prefork.h"
#include "http/fastcgi_pool.h"
#include "http/routes.h"

#define WRITE_TIMEOUT_MS 10000
/* On a stop, how long to go on with connections that nginx has already made. */
#define DRAIN_MS 1000
#define ACCEPT_RETRY_MS 100

/* Returns how many bytes came in and went out. */
static size_t serve(struct api *api, int fd)
{
	CLEANUP(fastcgi_close) struct fastcgi_request request;
	auto_buf struct buf body = { 0 };
	/* One byte more than the limit shows that it was passed. */
	if (fastcgi_read(&request, fd, &body, (size_t)api->settings->max_request_bytes + 1) < 0)
		return body.len;

	CLEANUP(exchange_free)
	struct exchange exchange = {
		.api = api,
		.request = &request,
		.query = fastcgi_param(&request, "QUERY_STRING"),
		.body = buf_slice(&body),
	};
	routes_dispatch(&exchange);

	auto_buf struct buf answer = { 0 };
	exchange_frame(&exchange, &answer);
	int r = fcntl(fd, F_SETFL, O_NONBLOCK) < 0
			? -errno
			: io_write_all(fd, buf_slice(&answer), clock_ms() + WRITE_TIMEOUT_MS);
	if (r < 0)
		log_debug("nginx did not take an answer: %s", strerror(-r));
	log_set_job(NULL);
	return body.len + answer.len;
}

/* False if no connection was waiting. */
static bool serve_next(struct api *api, int listener)
{
	auto_close int fd = fastcgi_accept(listener);
	if (fd < 0) {
		if (fd != -EAGAIN) {
			log_warn("cannot accept a connection: %s", strerror(-fd));
			prefork_sleep_ms(ACCEPT_RETRY_MS);
		}
		return false;
	}
	fastcgi_hold_stop(true);
	if (serve(api, fd) > MIB)
		malloc_trim(0);
	fastcgi_hold_stop(false);
	return true;
}

static int serve_until_stop(struct api *api, int listener, struct error *err)
{
	auto_close int epoll = epoll_create1(EPOLL_CLOEXEC);
	/* A connection wakes one idle process, not all of them. */
	struct epoll_event connection = { .events = EPOLLIN | EPOLLEXCLUSIVE };
	struct epoll_event event = { .events = EPOLLIN };
	if (epoll < 0 || epoll_ctl(epoll, EPOLL_CTL_ADD, listener, &connection) < 0 ||
	    epoll_ctl(epoll, EPOLL_CTL_ADD, prefork_stop_fd(), &event) < 0)
		return error_errno(err, "cannot watch the request socket");

	while (!prefork_stopping())
		if (epoll_wait(epoll, &event, 1, -1) > 0)
			serve_next(api, listener);

	int64_t deadline_ms = clock_ms() + DRAIN_MS;
	while (clock_ms() < deadline_ms && serve_next(api, listener))
		;
	return 0;
}

static void api_close(struct api *api)
{
	keyring_free(&api->keyring);
	history_close(&api->history);
	store_close(&api->store);
}

int request_pool_run(void *context, size_t index UNUSED)
{
	const struct fastcgi_pool *pool = context;
	CLEANUP(api_close)
	struct api api = { .settings = pool->settings,
			   .languages = pool->languages,
			   .front_end = pool->front_end };
	struct error err;
	int r = fastcgi_init(&err);
	if (r == 0)
		r = store_open(pool->settings, &api.store, &err);
	if (r == 0)
		r = history_open(pool->settings, &api.history, &err);
	if (r == 0) {
		api.keyring = keyring_new(pool->settings, api.store);
		r = serve_until_stop(&api, pool->listener, &err);
	}
	if (r < 0)
		log_error("%s", err.message);
	return r == -EINVAL ? PREFORK_EXIT_FATAL : r < 0;
}
