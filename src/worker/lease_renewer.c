#include "worker/lease_renewer.h"

#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/thread.h"
#include "store/queue/input.h"
#include "store/redis/subscriber.h"

#define RENEWALS_PER_LEASE 5
/* Events that come within this time of a call to Redis go out together in the next. */
#define MIN_CALL_GAP_MS 20
#define RETRY_MS 200
/*
 * New input is announced by a notice. Without one, a fetch is still made this often, to learn
 * whether anybody attends to the job.
 */
#define IDLE_FETCH_MS 5000

struct lease_renewer {
	pthread_t thread;
	/* These three belong to the thread. */
	struct store *store;
	struct store_subscriber *cancels;
	int64_t earliest_call_ms;

	int64_t renew_interval_ms, call_gap_ms;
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
	bool may_be_cancelled;
	bool next_may_be_cancelled;
	struct buf events;
	int64_t event_count;
	int64_t sent_count;
	int64_t cpu_ns;
	/* An interactive slot has only one job. `input.bytes` is what it has yet to be handed. */
	struct input_fetch input;
	bool wants_input;
	int64_t fetch_at_ms;
};

static void drain(int fd)
{
	eventfd_t ignored;
	eventfd_read(fd, &ignored);
}

static void take_notice(void *context, const char *job_id)
{
	struct lease_renewer *renewer = context;
	pthread_mutex_lock(&renewer->lock);
	renewer->next_may_be_cancelled = true;
	/* On an interactive slot's channel it is mostly input, and the fetch tells if it is not. */
	if (renewer->wants_input)
		renewer->fetch_at_ms = 0;
	else if (!job_id || strcmp(job_id, renewer->lease.job_id) == 0)
		renewer->may_be_cancelled = true;
	pthread_mutex_unlock(&renewer->lock);
}

/* When the next call to Redis is due; between jobs, when to look again. Needs the lock. */
static int64_t due_ms(const struct lease_renewer *renewer)
{
	if (!renewer->lease.token[0] || renewer->state == LEASE_LOST)
		return clock_ms() + renewer->renew_interval_ms;
	bool urgent = renewer->may_be_cancelled || renewer->events.len > 0;
	if (urgent || renewer->renew_at_ms < renewer->earliest_call_ms)
		return renewer->earliest_call_ms;
	return renewer->renew_at_ms;
}

/* Needs the lock. */
static int64_t fetch_due_ms(const struct lease_renewer *renewer)
{
	bool fetches =
		renewer->wants_input && renewer->lease.token[0] && renewer->state == LEASE_HELD;
	return fetches ? renewer->fetch_at_ms : INT64_MAX;
}

/* Needs the lock, and gives it up for the call. */
static void fetch_input(struct lease_renewer *renewer)
{
	struct lease lease = renewer->lease;
	struct input_fetch *input = &renewer->input;
	struct input_fetch fetch = { input->fetched_bytes, input->taken_bytes };
	renewer->fetch_at_ms = clock_ms() + IDLE_FETCH_MS;

	pthread_mutex_unlock(&renewer->lock);
	int r = store_fetch_input(renewer->store, &lease, &fetch, NULL);
	pthread_mutex_lock(&renewer->lock);

	if (r < 0)
		renewer->fetch_at_ms = clock_ms() + RETRY_MS;
	buf_add_slice(&input->bytes, buf_slice(&fetch.bytes));
	input->fetched_bytes += fetch.bytes.len;
	if (fetch.bytes.len || (fetch.is_last && !input->is_last))
		eventfd_write(renewer->to_slot_fd, 1);
	input->is_last |= fetch.is_last;
	renewer->may_be_cancelled |= fetch.cancelled;
	buf_free(&fetch.bytes);
}

/* Needs the lock, and gives it up for the call. */
static void renew(struct lease_renewer *renewer)
{
	struct lease lease = renewer->lease;
	auto_buf struct buf events = { 0 };
	buf_add_slice(&events, buf_slice(&renewer->events));
	struct event_lines lines = { renewer->sent_count, buf_slice(&events) };
	int64_t event_count = renewer->event_count;
	int64_t cpu_ns = renewer->cpu_ns;
	renewer->may_be_cancelled = false;

	pthread_mutex_unlock(&renewer->lock);
	enum lease_state state = LEASE_HELD;
	/* The heartbeat logs an outage, once for the whole worker. */
	int r = store_renew(renewer->store, &lease, lines, cpu_ns, &state, NULL);
	pthread_mutex_lock(&renewer->lock);

	renewer->earliest_call_ms = clock_ms() + (r < 0 ? RETRY_MS : renewer->call_gap_ms);
	if (strcmp(lease.token, renewer->lease.token) != 0)
		return;
	renewer->renew_at_ms = clock_ms() + (r < 0 ? 0 : renewer->renew_interval_ms);
	if (r < 0)
		return;
	buf_consume(&renewer->events, events.len);
	renewer->sent_count = event_count;
	if (state != renewer->state)
		eventfd_write(renewer->to_slot_fd, 1);
	renewer->state = state;
}

static void *run_thread(void *context)
{
	struct lease_renewer *renewer = context;
	struct pollfd fds[] = {
		{ .fd = renewer->to_thread_fd, .events = POLLIN },
		{ .fd = store_subscriber_fd(renewer->cancels), .events = POLLIN },
	};
	for (;;) {
		pthread_mutex_lock(&renewer->lock);
		if (fetch_due_ms(renewer) <= clock_ms())
			fetch_input(renewer);
		if (renewer->lease.token[0] && due_ms(renewer) <= clock_ms())
			renew(renewer);
		int64_t deadline_ms = MIN(due_ms(renewer), fetch_due_ms(renewer));
		bool stopping = renewer->stopping;
		pthread_mutex_unlock(&renewer->lock);
		if (stopping)
			return NULL;
		if (poll(fds, ARRAY_SIZE(fds), clock_left_ms(deadline_ms)) <= 0)
			continue;
		if (fds[0].revents)
			drain(renewer->to_thread_fd);
		if (fds[1].revents)
			store_subscriber_dispatch(renewer->cancels, take_notice, renewer);
	}
}

static void lease_renewer_free(struct lease_renewer *renewer)
{
	store_close(&renewer->store);
	store_subscriber_close(&renewer->cancels);
	close_fd(&renewer->to_thread_fd);
	close_fd(&renewer->to_slot_fd);
	buf_free(&renewer->events);
	buf_free(&renewer->input.bytes);
	pthread_mutex_destroy(&renewer->lock);
	free(renewer);
}

static int start_thread(struct lease_renewer *renewer, struct error *err)
{
	int code = thread_start_without_signals(&renewer->thread, run_thread, renewer);
	return code ? error_set(err, code, "cannot start a thread: %s", strerror(code)) : 0;
}

int lease_renewer_start(const struct settings *settings, const struct claimant *claimant,
			struct lease_renewer **out, struct error *err)
{
	struct lease_renewer *renewer = xcalloc(1, sizeof(*renewer));
	pthread_mutex_init(&renewer->lock, NULL);
	renewer->call_gap_ms = claimant->interactive ? 0 : MIN_CALL_GAP_MS;
	auto_free char *channel = claimant->interactive ? store_slot_channel(claimant)
							: xstrdup(STORE_CANCELS_CHANNEL);
	renewer->renew_interval_ms = settings->lease_ms / RENEWALS_PER_LEASE;
	renewer->to_thread_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	renewer->to_slot_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	int r = renewer->to_thread_fd < 0 || renewer->to_slot_fd < 0
			? error_errno(err, "cannot make an eventfd")
			: store_open(settings, &renewer->store, err);
	if (r == 0)
		r = store_subscriber_open(settings, channel, &renewer->cancels, err);
	if (r == 0)
		r = start_thread(renewer, err);
	if (r < 0)
		lease_renewer_free(renewer);
	else
		*out = renewer;
	return r;
}

void lease_renewer_stop(struct lease_renewer *renewer)
{
	pthread_mutex_lock(&renewer->lock);
	renewer->stopping = true;
	pthread_mutex_unlock(&renewer->lock);
	eventfd_write(renewer->to_thread_fd, 1);
	pthread_join(renewer->thread, NULL);
	lease_renewer_free(renewer);
}

void lease_renewer_hold(struct lease_renewer *renewer, const struct lease *lease)
{
	pthread_mutex_lock(&renewer->lock);
	renewer->lease = *lease;
	renewer->state = LEASE_HELD;
	renewer->renew_at_ms = clock_ms() + renewer->renew_interval_ms;
	renewer->event_count = renewer->sent_count = renewer->cpu_ns = 0;
	renewer->may_be_cancelled = renewer->next_may_be_cancelled;
	/* Otherwise the thread looks again before the first renewal is due. */
	if (renewer->may_be_cancelled)
		eventfd_write(renewer->to_thread_fd, 1);
	pthread_mutex_unlock(&renewer->lock);
}

int64_t lease_renewer_end_run(struct lease_renewer *renewer, struct buf *unsent_events)
{
	pthread_mutex_lock(&renewer->lock);
	renewer->next_may_be_cancelled = false;
	buf_add_slice(unsent_events, buf_slice(&renewer->events));
	int64_t sent_count = renewer->sent_count;
	pthread_mutex_unlock(&renewer->lock);
	return sent_count;
}

void lease_renewer_drop(struct lease_renewer *renewer)
{
	pthread_mutex_lock(&renewer->lock);
	renewer->lease = (struct lease){ 0 };
	buf_free(&renewer->events);
	pthread_mutex_unlock(&renewer->lock);
}

int lease_renewer_fd(const struct lease_renewer *renewer)
{
	return renewer->to_slot_fd;
}

enum lease_state lease_renewer_state(struct lease_renewer *renewer)
{
	drain(renewer->to_slot_fd);
	pthread_mutex_lock(&renewer->lock);
	enum lease_state state = renewer->state;
	pthread_mutex_unlock(&renewer->lock);
	return state;
}

void lease_renewer_note_cpu(struct lease_renewer *renewer, int64_t cpu_ns)
{
	pthread_mutex_lock(&renewer->lock);
	renewer->cpu_ns = cpu_ns;
	pthread_mutex_unlock(&renewer->lock);
}

void lease_renewer_publish(struct lease_renewer *renewer, struct slice line)
{
	pthread_mutex_lock(&renewer->lock);
	buf_add_slice(&renewer->events, line);
	renewer->event_count++;
	pthread_mutex_unlock(&renewer->lock);
	eventfd_write(renewer->to_thread_fd, 1);
}

bool lease_renewer_take_input(struct lease_renewer *renewer, uint64_t taken_bytes, struct buf *out)
{
	pthread_mutex_lock(&renewer->lock);
	struct input_fetch *input = &renewer->input;
	if (!renewer->wants_input || taken_bytes > input->taken_bytes) {
		renewer->fetch_at_ms = 0;
		eventfd_write(renewer->to_thread_fd, 1);
	}
	renewer->wants_input = true;
	input->taken_bytes = taken_bytes;
	buf_add_slice(out, buf_slice(&input->bytes));
	buf_truncate(&input->bytes, 0);
	bool is_last = input->is_last;
	pthread_mutex_unlock(&renewer->lock);
	return is_last;
}
