/*
 * A stream process: thousands of parked requests under epoll, and one subscription for them all.
 * It has no privilege. It trusts what nginx sends, since only the request pool's hand-overs reach
 * it. Of a key it learns only the public id, so that it can end the streams of a revoked one.
 */
#include <malloc.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/prefork.h"
#include "http/fastcgi.h"
#include "http/fastcgi_pool.h"
#include "http/stream/streams.h"
#include "store/queue/sweep.h"
#include "store/redis/subscriber.h"

#define EVENTS_PER_WAIT 256
#define ACCEPTS_PER_EVENT 64
/* On a stop: how long short jobs get to end, and then how long clients get to read. */
#define LINGER_MS 2000
#define FLUSH_MS 1000

struct loop {
	int epoll;
	int listener;
	bool listening;
	struct store *store;
	struct store_subscriber *subscriber;
	struct streams *streams;
	int64_t upkeep_at_ms;
};

static void loop_close(struct loop *loop)
{
	streams_free(&loop->streams);
	store_subscriber_close(&loop->subscriber);
	store_close(&loop->store);
	close_fd(&loop->epoll);
}

static void set_listening(struct loop *loop, bool listening)
{
	struct epoll_event event = { EPOLLIN | EPOLLEXCLUSIVE, { .ptr = &loop->listener } };
	int change = listening ? EPOLL_CTL_ADD : EPOLL_CTL_DEL;
	if (listening != loop->listening &&
	    epoll_ctl(loop->epoll, change, loop->listener, &event) == 0)
		loop->listening = listening;
}

static int loop_open(struct loop *loop, const struct fastcgi_pool *pool, struct error *err)
{
	const struct settings *settings = pool->settings;
	int r = fastcgi_init(err);
	if (r == 0)
		r = store_open(settings, &loop->store, err);
	if (r == 0)
		r = store_subscriber_open(settings, STORE_CHANGES_CHANNEL, &loop->subscriber, err);
	if (r == 0)
		r = pool_open_epoll(store_subscriber_fd(loop->subscriber), &loop->subscriber,
				    &loop->epoll, err);
	if (r < 0)
		return r;
	loop->streams = streams_new(loop->store, pool->apis, loop->epoll, pool->next);
	return 0;
}

static void accept_streams(struct loop *loop)
{
	for (int i = 0; i < ACCEPTS_PER_EVENT; i++) {
		int fd = fastcgi_accept(loop->listener);
		if (fd == -EAGAIN)
			return;
		if (fd < 0) {
			/* Out of descriptors, most likely. The next upkeep tries again. */
			log_warn("cannot accept a stream: %s", strerror(-fd));
			set_listening(loop, false);
			return;
		}
		streams_add(loop->streams, fd);
	}
}

static void upkeep(struct loop *loop)
{
	set_listening(loop, true);
	/* So that jobs end even when no worker is left. */
	struct error err;
	if (store_sweep(loop->store, &err) < 0)
		log_debug("cannot sweep: %s", err.message);
	streams_end_revoked(loop->streams);
	if (!streams_count(loop->streams))
		malloc_trim(0);
	loop->upkeep_at_ms = clock_ms() + STORE_SWEEP_INTERVAL_MS;
}

/* Does what is due, then handles what happens before `until_ms`. */
static void handle_events(struct loop *loop, int64_t until_ms)
{
	struct epoll_event events[EVENTS_PER_WAIT];
	int64_t due_ms = streams_work(loop->streams);
	bool done = prefork_stopping() && !streams_count(loop->streams);
	int count = epoll_wait(loop->epoll, events, EVENTS_PER_WAIT,
			       done ? 0 : clock_left_ms(MIN(due_ms, until_ms)));
	fastcgi_hold_stop(true);
	for (int i = 0; i < count; i++) {
		void *source = events[i].data.ptr;
		if (source == &loop->listener)
			accept_streams(loop);
		else if (source == &loop->subscriber)
			store_subscriber_dispatch(loop->subscriber, streams_on_notice,
						  loop->streams);
		else if (source)
			streams_on_event(loop->streams, source, events[i].events);
	}
	fastcgi_hold_stop(false);
}

static void finish_streams(struct loop *loop, int64_t duration_ms)
{
	int64_t deadline_ms = clock_ms() + duration_ms;
	while (streams_count(loop->streams) && clock_ms() < deadline_ms)
		handle_events(loop, deadline_ms);
}

int stream_pool_run(void *context, size_t index UNUSED)
{
	const struct fastcgi_pool *pool = context;
	CLEANUP(loop_close) struct loop loop = { .epoll = -1, .listener = pool->listener };
	struct error err;
	int r = loop_open(&loop, pool, &err);
	if (r < 0)
		return pool_report_failure(r, &err);
	while (!prefork_stopping()) {
		if (clock_ms() >= loop.upkeep_at_ms)
			upkeep(&loop);
		handle_events(&loop, loop.upkeep_at_ms);
	}
	/* New connections wait in the socket's backlog for the next process. */
	set_listening(&loop, false);
	finish_streams(&loop, LINGER_MS);
	streams_dismiss(loop.streams);
	finish_streams(&loop, FLUSH_MS);
	return 0;
}
