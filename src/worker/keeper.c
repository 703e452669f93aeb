#include "worker/keeper.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "store/redis/subscriber.h"

#define RENEWALS_PER_LEASE 5
/* Events that come within this time of a call to Redis go out together in the next. */
#define MIN_CALL_GAP_MS 20
#define RETRY_MS 200

struct keeper {
	pthread_t thread;
	/* These three belong to the thread. */
	struct store *store;
	struct store_subscriber *cancels;
	int64_t earliest_call_ms;

	int64_t renew_interval_ms;
	int to_thread_fd;
	int to_slot_fd;

	/* Guards the rest, and is never held during a call to Redis. */
	pthread_mutex_t lock;
	bool stopping;
	/* Its token is empty between jobs. */
	struct lease lease;
	enum lease_state state;
	int64_t renew_at_ms;
	/* A cancellation may have come for this job; or for the next, during its claim. */
	bool in_doubt;
	bool next_in_doubt;
	struct buf events;
	int64_t event_count;
	int64_t sent_count;
};

static void drain(int fd)
{
	eventfd_t ignored;
	eventfd_read(fd, &ignored);
}

static void note_cancellation(void *context, const char *job_id)
{
	struct keeper *keeper = context;
	pthread_mutex_lock(&keeper->lock);
	keeper->next_in_doubt = true;
	if (!job_id || strcmp(job_id, keeper->lease.job_id) == 0)
		keeper->in_doubt = true;
	pthread_mutex_unlock(&keeper->lock);
}

/* When the next call to Redis is due; between jobs, when to look again. Needs the lock. */
static int64_t due_ms(const struct keeper *keeper)
{
	if (!keeper->lease.token[0] || keeper->state == LEASE_LOST)
		return clock_ms() + keeper->renew_interval_ms;
	bool urgent = keeper->in_doubt || keeper->events.len > 0;
	if (urgent || keeper->renew_at_ms < keeper->earliest_call_ms)
		return keeper->earliest_call_ms;
	return keeper->renew_at_ms;
}

/* Needs the lock, and gives it up for the call. */
static void renew(struct keeper *keeper)
{
	struct lease lease = keeper->lease;
	auto_buf struct buf events = { 0 };
	buf_add_slice(&events, buf_slice(&keeper->events));
	struct event_lines lines = { keeper->sent_count, buf_slice(&events) };
	int64_t event_count = keeper->event_count;
	keeper->in_doubt = false;

	pthread_mutex_unlock(&keeper->lock);
	enum lease_state state = LEASE_HELD;
	/* The heartbeat logs an outage, once for the whole worker. */
	int r = store_renew(keeper->store, &lease, lines, &state, NULL);
	pthread_mutex_lock(&keeper->lock);

	keeper->earliest_call_ms = clock_ms() + (r < 0 ? RETRY_MS : MIN_CALL_GAP_MS);
	if (strcmp(lease.token, keeper->lease.token) != 0)
		return;
	keeper->renew_at_ms = clock_ms() + (r < 0 ? 0 : keeper->renew_interval_ms);
	if (r < 0)
		return;
	buf_consume(&keeper->events, events.len);
	keeper->sent_count = event_count;
	if (state != keeper->state)
		eventfd_write(keeper->to_slot_fd, 1);
	keeper->state = state;
}

static void *keep(void *context)
{
	struct keeper *keeper = context;
	struct pollfd watched[] = {
		{ .fd = keeper->to_thread_fd, .events = POLLIN },
		{ .fd = store_subscriber_fd(keeper->cancels), .events = POLLIN },
	};
	for (;;) {
		pthread_mutex_lock(&keeper->lock);
		if (keeper->lease.token[0] && due_ms(keeper) <= clock_ms())
			renew(keeper);
		int64_t deadline_ms = due_ms(keeper);
		bool stopping = keeper->stopping;
		pthread_mutex_unlock(&keeper->lock);
		if (stopping)
			return NULL;
		if (poll(watched, ARRAY_SIZE(watched), clock_left_ms(deadline_ms)) <= 0)
			continue;
		if (watched[0].revents)
			drain(keeper->to_thread_fd);
		if (watched[1].revents)
			store_subscriber_dispatch(keeper->cancels, note_cancellation, keeper);
	}
}

static void keeper_free(struct keeper *keeper)
{
	store_close(&keeper->store);
	store_subscriber_close(&keeper->cancels);
	close_fd(&keeper->to_thread_fd);
	close_fd(&keeper->to_slot_fd);
	buf_free(&keeper->events);
	pthread_mutex_destroy(&keeper->lock);
	free(keeper);
}

/* With every signal blocked, so that they all go to the slot's main thread. */
static int start_thread(struct keeper *keeper, struct error *err)
{
	sigset_t all;
	sigset_t before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int code = pthread_create(&keeper->thread, NULL, keep, keeper);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return code ? error_set(err, code, "cannot start a thread: %s", strerror(code)) : 0;
}

int keeper_start(const struct settings *settings, struct keeper **out, struct error *err)
{
	struct keeper *keeper = xcalloc(1, sizeof(*keeper));
	pthread_mutex_init(&keeper->lock, NULL);
	keeper->renew_interval_ms = settings->lease_ms / RENEWALS_PER_LEASE;
	keeper->to_thread_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	keeper->to_slot_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	int r = keeper->to_thread_fd < 0 || keeper->to_slot_fd < 0
			? error_errno(err, "cannot make an eventfd")
			: store_open(settings, &keeper->store, err);
	if (r == 0)
		r = store_subscriber_open(settings, STORE_CANCELS_CHANNEL, &keeper->cancels, err);
	if (r == 0)
		r = start_thread(keeper, err);
	if (r < 0)
		keeper_free(keeper);
	else
		*out = keeper;
	return r;
}

void keeper_stop(struct keeper *keeper)
{
	pthread_mutex_lock(&keeper->lock);
	keeper->stopping = true;
	pthread_mutex_unlock(&keeper->lock);
	eventfd_write(keeper->to_thread_fd, 1);
	pthread_join(keeper->thread, NULL);
	keeper_free(keeper);
}

void keeper_hold(struct keeper *keeper, const struct lease *lease)
{
	pthread_mutex_lock(&keeper->lock);
	keeper->lease = *lease;
	keeper->state = LEASE_HELD;
	keeper->renew_at_ms = clock_ms() + keeper->renew_interval_ms;
	keeper->event_count = keeper->sent_count = 0;
	keeper->in_doubt = keeper->next_in_doubt;
	/* Otherwise the thread looks again before the first renewal is due. */
	if (keeper->in_doubt)
		eventfd_write(keeper->to_thread_fd, 1);
	pthread_mutex_unlock(&keeper->lock);
}

int64_t keeper_end_run(struct keeper *keeper, struct buf *unsent_events)
{
	pthread_mutex_lock(&keeper->lock);
	keeper->next_in_doubt = false;
	buf_add_slice(unsent_events, buf_slice(&keeper->events));
	int64_t sent_count = keeper->sent_count;
	pthread_mutex_unlock(&keeper->lock);
	return sent_count;
}

void keeper_let_go(struct keeper *keeper)
{
	pthread_mutex_lock(&keeper->lock);
	keeper->lease = (struct lease){ 0 };
	buf_free(&keeper->events);
	pthread_mutex_unlock(&keeper->lock);
}

int keeper_fd(const struct keeper *keeper)
{
	return keeper->to_slot_fd;
}

enum lease_state keeper_state(struct keeper *keeper)
{
	drain(keeper->to_slot_fd);
	pthread_mutex_lock(&keeper->lock);
	enum lease_state state = keeper->state;
	pthread_mutex_unlock(&keeper->lock);
	return state;
}

void keeper_publish(struct keeper *keeper, struct slice line)
{
	pthread_mutex_lock(&keeper->lock);
	buf_add_slice(&keeper->events, line);
	keeper->event_count++;
	pthread_mutex_unlock(&keeper->lock);
	eventfd_write(keeper->to_thread_fd, 1);
}
