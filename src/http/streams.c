#include "http/streams.h"

#include <search.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "http/handover.h"
#include "http/job_updates.h"

#define KEEPALIVE_MS 15000
/* No notice tells of a job that was lost with Redis's data. */
#define RECHECK_MS 55000
#define WORK_SLICE_MS 5
#define STORE_RETRY_MS 250
/* Past this, the clients that have gone longest without reading are dropped. */
#define MAX_UNSENT_BYTES (256 * MIB)

TAILQ_HEAD(stream_list, stream);

struct followed_job {
	/* First, so that the tree of jobs can be searched with a bare id. */
	struct job_updates updates;
	struct stream_list streams;
};

struct stream {
	struct send_queue out;
	struct handover request;
	/* NULL until the request has been read. */
	struct followed_job *job;
	/* The job has changed since this stream last read it. */
	bool behind;
	/* The end of the answer is in `out`. */
	bool ending;
	/* `due`, `blocked` or NULL. */
	struct stream_list *queue;
	/* `keepalives`, `waits` or NULL. Each has one duration, and so is in order of time. */
	struct stream_list *timer;
	int64_t alarm_ms;
	TAILQ_ENTRY(stream) in_all, in_job, in_queue, in_timer;
};

struct streams {
	struct store *store;
	const struct front_end *front_end;
	int epoll;
	size_t count;
	void *jobs;
	struct stream_list all, due, blocked, keepalives, waits;
	/* While Redis is away: when to ask it again. */
	int64_t retry_at_ms;
};

struct streams *streams_new(struct store *store, const struct front_end *front_end, int epoll)
{
	struct streams *streams = xcalloc(1, sizeof(*streams));
	streams->store = store;
	streams->front_end = front_end;
	streams->epoll = epoll;
	TAILQ_INIT(&streams->all);
	TAILQ_INIT(&streams->due);
	TAILQ_INIT(&streams->blocked);
	TAILQ_INIT(&streams->keepalives);
	TAILQ_INIT(&streams->waits);
	return streams;
}

size_t streams_count(const struct streams *streams)
{
	return streams->count;
}

static bool is_waiter(const struct stream *stream)
{
	return stream->request.accepted;
}

static void set_queue(struct stream *stream, struct stream_list *queue)
{
	if (stream->queue)
		TAILQ_REMOVE(stream->queue, stream, in_queue);
	stream->queue = queue;
	if (queue)
		TAILQ_INSERT_TAIL(queue, stream, in_queue);
}

static void set_timer(struct stream *stream, struct stream_list *timer, int64_t duration_ms)
{
	if (stream->timer)
		TAILQ_REMOVE(stream->timer, stream, in_timer);
	stream->timer = timer;
	stream->alarm_ms = clock_ms() + duration_ms;
	if (timer)
		TAILQ_INSERT_TAIL(timer, stream, in_timer);
}

static int compare_ids(const void *a, const void *b)
{
	return strcmp(a, b);
}

static struct followed_job *find_job(struct streams *streams, const char *id)
{
	void **node = tfind(id, &streams->jobs, compare_ids);
	return node ? *node : NULL;
}

static void follow_job(struct streams *streams, struct stream *stream)
{
	struct followed_job *job = find_job(streams, stream->request.id);
	if (!job) {
		job = xcalloc(1, sizeof(*job));
		memcpy(job->updates.id, stream->request.id, JOB_ID_SIZE);
		TAILQ_INIT(&job->streams);
		if (!tsearch(job, &streams->jobs, compare_ids))
			abort();
	}
	TAILQ_INSERT_TAIL(&job->streams, stream, in_job);
	stream->job = job;
}

static void close_stream(struct streams *streams, struct stream *stream)
{
	struct followed_job *job = stream->job;
	if (job)
		TAILQ_REMOVE(&job->streams, stream, in_job);
	if (job && TAILQ_EMPTY(&job->streams)) {
		tdelete(job, &streams->jobs, compare_ids);
		job_updates_free(&job->updates);
		free(job);
	}
	set_queue(stream, NULL);
	set_timer(stream, NULL, 0);
	TAILQ_REMOVE(&streams->all, stream, in_all);
	streams->count--;
	send_queue_close(&stream->out);
	handover_free(&stream->request);
	free(stream);
}

void streams_free(struct streams **streams)
{
	while (*streams && !TAILQ_EMPTY(&(*streams)->all))
		close_stream(*streams, TAILQ_FIRST(&(*streams)->all));
	free(TAKE_PTR(*streams));
}

/* Sends what it can, and puts the stream where it then belongs. May free it. */
static void flush(struct streams *streams, struct stream *stream)
{
	int r = send_queue_flush(&stream->out);
	if (r == -EAGAIN)
		set_queue(stream, &streams->blocked);
	else if (r < 0 || stream->ending)
		close_stream(streams, stream);
	else
		set_queue(stream, stream->behind ? &streams->due : NULL);
}

static void add_greeting(struct stream *stream)
{
	auto_buf struct buf headers = { 0 };
	auto_buf struct buf text = { 0 };
	/* For another nginx in front of ours. */
	buf_add_text(&headers, "X-Accel-Buffering: no\r\n");
	buf_add_slice(&headers, slice_of(stream->request.headers));
	exchange_print_head(&text, 200, EVENTS_TYPE, -1, buf_slice(&headers));
	if (!stream->request.finished)
		buf_printf(&text, "data: {\"status\":\"subscribed\",\"id\":\"%s\"}\n\n",
			   stream->request.id);
	send_queue_add(&stream->out, buf_slice(&text), false);
}

static void add_result(struct stream *stream, const struct job_updates *updates)
{
	if (is_waiter(stream)) {
		auto_buf struct buf head = { 0 };
		exchange_print_head(&head, 200, JSON_TYPE, (int64_t)updates->result_body_bytes,
				    slice_of(stream->request.headers));
		send_queue_add(&stream->out, buf_slice(&head), false);
	}
	send_queue_share(&stream->out,
			 is_waiter(stream) ? updates->result_body : updates->result_event);
	stream->ending = true;
}

/* Ends the answer without a result. May free the stream. */
static void dismiss(struct streams *streams, struct stream *stream)
{
	if (stream->ending)
		return;
	auto_buf struct buf text = { 0 };
	if (is_waiter(stream)) {
		const char *accepted = stream->request.accepted;
		exchange_print_head(&text, 202, JSON_TYPE, (int64_t)strlen(accepted),
				    slice_of(stream->request.headers));
		buf_add_text(&text, accepted);
	}
	send_queue_add(&stream->out, buf_slice(&text), true);
	stream->ending = true;
	flush(streams, stream);
}

static int read_request(struct stream *stream)
{
	CLEANUP(fastcgi_close) struct fastcgi_request request;
	auto_buf struct buf body = { 0 };
	int r = fastcgi_read(&request, stream->out.fd, &body, 0);
	if (r < 0)
		return r;
	return handover_read(fastcgi_param(&request, "QUERY_STRING"), &stream->request, NULL);
}

/* The subscription is already there, so reading the job after this can miss nothing. */
static void start(struct streams *streams, struct stream *stream)
{
	if (read_request(stream) < 0) {
		close_stream(streams, stream);
		return;
	}
	follow_job(streams, stream);
	stream->behind = true;
	if (is_waiter(stream)) {
		stream->request.after = UPDATES_NO_EVENTS;
		set_timer(stream, &streams->waits, store_settings(streams->store)->wait_timeout_ms);
	} else {
		add_greeting(stream);
	}
	flush(streams, stream);
}

void streams_add(struct streams *streams, int fd)
{
	struct stream *stream = xcalloc(1, sizeof(*stream));
	stream->out.fd = fd;
	TAILQ_INSERT_TAIL(&streams->all, stream, in_all);
	streams->count++;
	set_timer(stream, &streams->keepalives, KEEPALIVE_MS);
	struct epoll_event event = { EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, { .ptr = stream } };
	if (epoll_ctl(streams->epoll, EPOLL_CTL_ADD, fd, &event) < 0) {
		log_warn("cannot watch a stream: %s", strerror(errno));
		close_stream(streams, stream);
	}
}

void streams_on_event(struct streams *streams, struct stream *stream, uint32_t events)
{
	if (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR))
		close_stream(streams, stream);
	else if (!stream->job && (events & EPOLLIN))
		start(streams, stream);
	else if (stream->queue == &streams->blocked && (events & EPOLLOUT))
		flush(streams, stream);
}

static void wake(struct streams *streams, struct stream *stream)
{
	stream->job->updates.fresh = false;
	stream->behind = true;
	if (!stream->queue)
		set_queue(stream, &streams->due);
}

void streams_on_notice(void *context, const char *job_id)
{
	struct streams *streams = context;
	struct stream *stream;
	if (!job_id) {
		for (stream = TAILQ_FIRST(&streams->all); stream;
		     stream = TAILQ_NEXT(stream, in_all))
			if (stream->job)
				wake(streams, stream);
		return;
	}
	struct followed_job *job = find_job(streams, job_id);
	if (!job)
		return;
	for (stream = TAILQ_FIRST(&job->streams); stream; stream = TAILQ_NEXT(stream, in_job))
		wake(streams, stream);
}

static void catch_up(struct streams *streams, struct stream *stream)
{
	struct job_updates *updates = &stream->job->updates;
	struct error err;
	int r = job_updates_read(updates, streams->store, streams->front_end, stream->request.after,
				 &err);
	if (r == -ENOENT) {
		dismiss(streams, stream);
		return;
	}
	if (r < 0) {
		if (!streams->retry_at_ms)
			log_warn("streams are waiting for Redis: %s", err.message);
		streams->retry_at_ms = clock_ms() + STORE_RETRY_MS;
		set_queue(stream, &streams->due);
		return;
	}
	streams->retry_at_ms = 0;
	stream->request.after = updates->last;
	stream->behind = updates->more;
	if (updates->events)
		send_queue_share(&stream->out, updates->events);
	if (updates->complete)
		add_result(stream, updates);
	flush(streams, stream);
}

static void keep_alive(struct streams *streams, struct stream *stream)
{
	if (!stream->job) {
		close_stream(streams, stream);
		return;
	}
	set_timer(stream, &streams->keepalives, KEEPALIVE_MS);
	if (clock_ms() - stream->job->updates.read_at_ms >= RECHECK_MS)
		streams_on_notice(streams, stream->request.id);
	if (stream->queue != &streams->blocked) {
		send_queue_add(&stream->out, SLICE(": keep-alive\n\n"), false);
		flush(streams, stream);
	}
}

static int64_t next_alarm_ms(const struct stream_list *timer)
{
	return TAILQ_EMPTY(timer) ? INT64_MAX : TAILQ_FIRST(timer)->alarm_ms;
}

static int64_t next_read_ms(const struct streams *streams)
{
	return TAILQ_EMPTY(&streams->due) ? INT64_MAX : streams->retry_at_ms;
}

/* False if nothing was due. */
static bool work_once(struct streams *streams, int64_t now_ms)
{
	if (payload_total_bytes() > MAX_UNSENT_BYTES && !TAILQ_EMPTY(&streams->blocked)) {
		close_stream(streams, TAILQ_FIRST(&streams->blocked));
	} else if (next_alarm_ms(&streams->waits) <= now_ms) {
		struct stream *stream = TAILQ_FIRST(&streams->waits);
		set_timer(stream, NULL, 0);
		dismiss(streams, stream);
	} else if (next_alarm_ms(&streams->keepalives) <= now_ms) {
		keep_alive(streams, TAILQ_FIRST(&streams->keepalives));
	} else if (next_read_ms(streams) <= now_ms) {
		catch_up(streams, TAILQ_FIRST(&streams->due));
	} else {
		return false;
	}
	return true;
}

int64_t streams_work(struct streams *streams)
{
	int64_t started_ms = clock_ms();
	for (int64_t now_ms = started_ms; work_once(streams, now_ms);) {
		now_ms = clock_ms();
		if (now_ms - started_ms >= WORK_SLICE_MS)
			return now_ms;
	}
	return MIN(next_read_ms(streams),
		   MIN(next_alarm_ms(&streams->waits), next_alarm_ms(&streams->keepalives)));
}

void streams_dismiss(struct streams *streams)
{
	struct stream *next;
	for (struct stream *stream = TAILQ_FIRST(&streams->all); stream; stream = next) {
		next = TAILQ_NEXT(stream, in_all);
		if (stream->job)
			dismiss(streams, stream);
	}
}
