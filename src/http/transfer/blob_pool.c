/*
 * The blob pool's parent: it shares a host's blob processes out between tenants. It has no
 * privilege, reads no body and never touches the blob store. The request pool passes it connections
 * whose callers it has checked. Each waits here until its tenant may have one more process, and
 * then goes on to an idle or a new one.
 *
 * The rules are those of the transfer process's memory (transfer_line.h), with a process for a
 * byte.
 */
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/packet.h"
#include "base/prefork.h"
#include "http/key_watch.h"
#include "http/transfer/blob_process.h"
#include "http/transfer/channel.h"
#include "http/transfer/streamed_connection.h"
#include "http/transfer/transfer_line.h"
#include "http/transfer/transfer_request.h"
#include "store/queue/metrics.h"

#define MAX_PROCESSES 64
#define IDLE_MS 10000
#define EVENTS_PER_WAIT 64
#define ARRIVALS_PER_WAIT 64
#define UPKEEP_MS 1000
/* On a stop: how long requests may go on, and then how long they get to clear up. */
#define DRAIN_MS 3000
#define CLEAR_UP_MS 5000

struct process {
	/* -1 if there is no process here. */
	int channel;
	/* NULL while it is idle. */
	struct visit *visit;
	bool is_cancelled;
	int64_t idle_since_ms;
};

/* One request. It waits, is with a process, or was refused and only waits for nginx to close. */
struct visit {
	/* First, so that a place of the line can be cast to its visit. */
	struct place place;
	/* -1 once a process has the connection. */
	int fd;
	struct process *process;
	struct watched_key *key;
	/* Its slices borrow from `bytes`. */
	struct transfer_request request;
	struct buf bytes;
	LIST_ENTRY(visit) in_all;
};

struct blob_pool {
	const struct fastcgi_pool *config;
	int epoll;
	char *packet;
	struct store *store;
	struct transfer_line line;
	LIST_HEAD(, visit) visits;
	struct process processes[MAX_PROCESSES];
	struct key_watch keys;
	int64_t refusals;
	int64_t upkeep_at_ms;
};

/* Another process may have the descriptor too, and epoll would go on watching it until then. */
static void close_watched(const struct blob_pool *pool, int *fd)
{
	if (*fd >= 0)
		epoll_ctl(pool->epoll, EPOLL_CTL_DEL, *fd, NULL);
	close_fd(fd);
}

static void leave_line(struct blob_pool *pool, struct visit *visit)
{
	if (visit->place.tenant)
		line_leave(&pool->line, &visit->place);
	key_watch_remove(&visit->key);
	buf_free(&visit->bytes);
}

static void end_visit(struct blob_pool *pool, struct visit *visit)
{
	leave_line(pool, visit);
	close_watched(pool, &visit->fd);
	LIST_REMOVE(visit, in_all);
	free(visit);
}

/*
 * The connection stays until nginx closes it: while it is still sending, nginx would take our close
 * for a crash.
 */
static void refuse(struct blob_pool *pool, struct visit *visit, enum cancellation reason)
{
	if (!visit->place.tenant || (visit->process && visit->process->is_cancelled))
		return;
	pool->refusals += reason == CANCEL_NO_ROOM;
	if (visit->process) {
		char byte = (char)reason;
		packet_send(visit->process->channel, &byte, 1, -1);
		visit->process->is_cancelled = true;
		return;
	}
	struct slice answer =
		reason == CANCEL_REVOKED ? visit->request.if_revoked : visit->request.if_full;
	send(visit->fd, answer.data, answer.len, MSG_NOSIGNAL | MSG_DONTWAIT);
	shutdown(visit->fd, SHUT_WR);
	leave_line(pool, visit);
}

static void add_visit(struct blob_pool *pool, const struct transfer_request *request, int fd)
{
	struct visit *visit = xcalloc(1, sizeof(*visit));
	visit->fd = fd;
	LIST_INSERT_HEAD(&pool->visits, visit, in_all);
	struct epoll_event event = { EPOLLRDHUP, { .ptr = visit } };
	if (epoll_ctl(pool->epoll, EPOLL_CTL_ADD, fd, &event) < 0) {
		log_warn("cannot watch a request for a blob: %s", strerror(errno));
		end_visit(pool, visit);
		return;
	}
	visit->request = transfer_request_copy(request, &visit->bytes);
	visit->key = key_watch_add(&pool->keys, request->caller.key_id);
	line_join(&pool->line, &visit->place, request->caller.tenant, clock_ms());
	line_advance(&pool->line, &visit->place, PLACE_NEEDS_MEMORY, 0, clock_ms());
}

static void take_arrivals(struct blob_pool *pool)
{
	for (int i = 0; i < ARRIVALS_PER_WAIT; i++) {
		struct transfer_request request;
		int fd = transfer_request_receive(pool->config->listener, pool->packet, &request);
		if (fd == -EAGAIN)
			return;
		if (fd < 0)
			log_warn("lost a request for a blob: %s", strerror(-fd));
		else
			add_visit(pool, &request, fd);
	}
}

/* Notes which processes have ended their requests, or died. */
static void check_processes(struct blob_pool *pool)
{
	for (struct process *each = pool->processes; each < pool->processes + MAX_PROCESSES;
	     each++) {
		char byte;
		ssize_t len =
			each->channel < 0 ? -EAGAIN : packet_receive(each->channel, &byte, 1, NULL);
		if (len == -EAGAIN)
			continue;
		if (len <= 0)
			log_warn("a blob process has died");
		if (each->visit)
			end_visit(pool, TAKE_PTR(each->visit));
		each->idle_since_ms = clock_ms();
		/* It may not have read its cancellation, which must not end another request. */
		if (len <= 0 || each->is_cancelled)
			close_watched(pool, &each->channel);
	}
}

/* The line keeps the busy ones within MAX_PROCESSES, so there is a place. NULL after a failure. */
static struct process *idle_or_new_process(struct blob_pool *pool)
{
	struct process *vacant = NULL;
	for (struct process *each = pool->processes; each < pool->processes + MAX_PROCESSES;
	     each++) {
		if (each->channel >= 0 && !each->visit)
			return each;
		if (each->channel < 0 && !vacant)
			vacant = each;
	}
	struct error err = { "there is no room for a blob process" };
	auto_close int channel = vacant ? blob_process_start(pool->config, &err) : -1;
	struct epoll_event event = { EPOLLIN, { .ptr = NULL } };
	if (channel >= 0 && epoll_ctl(pool->epoll, EPOLL_CTL_ADD, channel, &event) == 0) {
		*vacant = (struct process){ .channel = take_fd(&channel) };
		return vacant;
	}
	log_warn("%s", channel < 0 ? err.message : "cannot watch a blob process");
	return NULL;
}

static void start_visit(struct blob_pool *pool, struct visit *visit)
{
	struct process *process = idle_or_new_process(pool);
	if (!process || transfer_request_send(process->channel, &visit->request, visit->fd) < 0) {
		refuse(pool, visit, CANCEL_NO_ROOM);
		return;
	}
	close_watched(pool, &visit->fd);
	buf_free(&visit->bytes);
	process->visit = visit;
	visit->process = process;
	line_advance(&pool->line, &visit->place, PLACE_RECEIVING, 1, clock_ms());
}

/* Cuts the tenant's newest transfer, which loses least. It keeps one, however many others wait. */
static void take_process_from(struct blob_pool *pool, const struct line_tenant *tenant)
{
	struct visit *newest = NULL;
	size_t count = 0;
	for (struct place *place = TAILQ_FIRST(&pool->line.places); place;
	     place = TAILQ_NEXT(place, in_line)) {
		struct visit *visit = (struct visit *)place;
		if (place->tenant != tenant || !visit->process)
			continue;
		/* That one is about to be free. */
		if (visit->process->is_cancelled)
			return;
		newest = visit;
		count++;
	}
	if (count > 1)
		refuse(pool, newest, CANCEL_NO_ROOM);
}

static void follow_line(struct blob_pool *pool)
{
	struct place *place;
	while ((place = line_next_for_memory(&pool->line)))
		start_visit(pool, (struct visit *)place);
	/* nginx ends a transfer whose client has stalled, so none counts as standing still here. */
	int64_t now_ms = clock_ms();
	for (size_t i = 0; i < MAX_PROCESSES; i++)
		if (pool->processes[i].visit)
			pool->processes[i].visit->place.moved_ms = now_ms;
	while ((place = line_next_to_drop(&pool->line, now_ms)) && place->state != PLACE_RECEIVING)
		refuse(pool, (struct visit *)place, CANCEL_NO_ROOM);
	if (place)
		take_process_from(pool, place->tenant);
}

static void upkeep(struct blob_pool *pool)
{
	struct visit *visit =
		key_watch_check(&pool->keys, pool->store) ? LIST_FIRST(&pool->visits) : NULL;
	for (; visit; visit = LIST_NEXT(visit, in_all))
		if (key_is_revoked(visit->key))
			refuse(pool, visit, CANCEL_REVOKED);
	if (pool->refusals)
		store_count_refusals(pool->store, api_error_code(API_TRANSFERS_FULL),
				     pool->refusals);
	pool->refusals = 0;
	for (struct process *each = pool->processes; each < pool->processes + MAX_PROCESSES; each++)
		if (!each->visit && clock_ms() >= each->idle_since_ms + IDLE_MS)
			close_watched(pool, &each->channel);
	while (waitpid(-1, NULL, WNOHANG) > 0)
		;
	pool->upkeep_at_ms = clock_ms() + UPKEEP_MS;
}

static void handle_events(struct blob_pool *pool, int64_t until_ms)
{
	struct epoll_event events[EVENTS_PER_WAIT];
	int count = epoll_wait(pool->epoll, events, EVENTS_PER_WAIT,
			       clock_left_ms(MIN(pool->upkeep_at_ms, until_ms)));
	fastcgi_hold_stop(true);
	for (int i = 0; i < count; i++)
		if (events[i].data.ptr)
			end_visit(pool, events[i].data.ptr);
	check_processes(pool);
	take_arrivals(pool);
	if (clock_ms() >= pool->upkeep_at_ms)
		upkeep(pool);
	follow_line(pool);
	fastcgi_hold_stop(false);
}

static void finish_visits(struct blob_pool *pool, int64_t duration_ms)
{
	int64_t deadline_ms = clock_ms() + duration_ms;
	handle_events(pool, 0);
	while (!LIST_EMPTY(&pool->visits) && clock_ms() < deadline_ms)
		handle_events(pool, deadline_ms);
}

static int pool_open(struct blob_pool *pool, struct error *err)
{
	line_init(&pool->line, MAX_PROCESSES);
	for (size_t i = 0; i < MAX_PROCESSES; i++)
		pool->processes[i].channel = -1;
	pool->packet = xcalloc(1, CHANNEL_MAX_PACKET_BYTES);
	int r = pool_open_epoll(pool->config->listener, NULL, &pool->epoll, err);
	return r < 0 ? r : store_open(pool->config->settings, &pool->store, err);
}

static void pool_close(struct blob_pool *pool)
{
	struct visit *next;
	for (struct visit *visit = LIST_FIRST(&pool->visits); visit; visit = next) {
		next = LIST_NEXT(visit, in_all);
		end_visit(pool, visit);
	}
	for (size_t i = 0; i < MAX_PROCESSES; i++)
		close_fd(&pool->processes[i].channel);
	store_close(&pool->store);
	free(pool->packet);
	close_fd(&pool->epoll);
}

int blob_pool_run(void *context, size_t index UNUSED)
{
	CLEANUP(pool_close) struct blob_pool pool = { .config = context };
	struct error err;
	int r = pool_open(&pool, &err);
	if (r < 0)
		return pool_report_failure(r, &err);
	while (!prefork_stopping())
		handle_events(&pool, INT64_MAX);
	finish_visits(&pool, DRAIN_MS);
	for (struct visit *visit = LIST_FIRST(&pool.visits); visit;
	     visit = LIST_NEXT(visit, in_all))
		refuse(&pool, visit, CANCEL_NO_ROOM);
	finish_visits(&pool, CLEAR_UP_MS);
	return 0;
}
