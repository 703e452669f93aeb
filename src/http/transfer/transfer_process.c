/*
 * The transfer process: every large body and large answer of an API host, under epoll. It has no
 * privilege, and parses neither. The request and stream pools pass it connections whose callers
 * they have checked, and it has the bulk pool do their work. There is one, so that it can share the
 * host's memory and turns out between tenants.
 */
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/prefork.h"
#include "http/errors.h"
#include "http/fastcgi.h"
#include "http/fastcgi_pool.h"
#include "http/transfer/channel.h"
#include "http/transfer/transfers.h"
#include "store/queue/metrics.h"

#define EVENTS_PER_WAIT 64
#define ARRIVALS_PER_WAIT 64
#define UPKEEP_MS 1000
/* On a stop: how long requests still get turns, and then how long the last ones get to end. */
#define DRAIN_MS 3000
#define FLUSH_MS 2000

struct loop {
	int epoll;
	int arrivals;
	char *packet;
	struct store *store;
	struct transfers *transfers;
	int64_t upkeep_at_ms;
};

static void loop_close(struct loop *loop)
{
	transfers_free(&loop->transfers);
	store_close(&loop->store);
	free(loop->packet);
	close_fd(&loop->epoll);
}

static int loop_open(struct loop *loop, const struct fastcgi_pool *pool, struct error *err)
{
	int r = store_open(pool->settings, &loop->store, err);
	if (r == 0)
		r = pool_open_epoll(loop->arrivals, NULL, &loop->epoll, err);
	if (r < 0)
		return r;
	loop->packet = xcalloc(1, CHANNEL_MAX_PACKET_BYTES);
	loop->transfers =
		transfers_new(pool->settings, loop->epoll, pool->next, pool->next_for_blobs);
	return 0;
}

static void take_arrivals(struct loop *loop)
{
	for (int i = 0; i < ARRIVALS_PER_WAIT; i++) {
		struct transfer_request request;
		int fd = transfer_request_receive(loop->arrivals, loop->packet, &request);
		if (fd == -EAGAIN)
			return;
		if (fd < 0)
			log_warn("lost a large request: %s", strerror(-fd));
		else
			transfers_add(loop->transfers, &request, fd);
	}
}

/* Redis is asked only here, since every transfer stands still while it is. */
static void upkeep(struct loop *loop)
{
	transfers_end_revoked(loop->transfers, loop->store);
	int64_t refusals = transfers_take_refusals(loop->transfers);
	if (refusals)
		store_count_refusals(loop->store, api_error_code(API_TRANSFERS_FULL), refusals);
	loop->upkeep_at_ms = clock_ms() + UPKEEP_MS;
}

static void handle_events(struct loop *loop, int64_t until_ms)
{
	struct epoll_event events[EVENTS_PER_WAIT];
	int count = epoll_wait(loop->epoll, events, EVENTS_PER_WAIT,
			       clock_left_ms(MIN(loop->upkeep_at_ms, until_ms)));
	fastcgi_hold_stop(true);
	for (int i = 0; i < count; i++)
		if (events[i].data.ptr)
			transfers_on_event(loop->transfers, events[i].data.ptr, events[i].events);
	take_arrivals(loop);
	if (clock_ms() >= loop->upkeep_at_ms)
		upkeep(loop);
	transfers_work(loop->transfers);
	fastcgi_hold_stop(false);
}

static void finish_transfers(struct loop *loop, int64_t duration_ms)
{
	int64_t deadline_ms = clock_ms() + duration_ms;
	handle_events(loop, 0);
	while (!transfers_are_idle(loop->transfers) && clock_ms() < deadline_ms)
		handle_events(loop, deadline_ms);
}

int transfer_process_run(void *context, size_t index UNUSED)
{
	const struct fastcgi_pool *pool = context;
	CLEANUP(loop_close) struct loop loop = { .epoll = -1, .arrivals = pool->listener };
	struct error err;
	int r = loop_open(&loop, pool, &err);
	if (r < 0)
		return pool_report_failure(r, &err);
	while (!prefork_stopping())
		handle_events(&loop, INT64_MAX);
	finish_transfers(&loop, DRAIN_MS);
	transfers_refuse_waiting(loop.transfers);
	finish_transfers(&loop, FLUSH_MS);
	return 0;
}
