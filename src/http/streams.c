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
#include "http/key_watch.h"
#include "http/transfer_request.h"

#define KEEPALIVE_MS 15000
/* No notice tells of a job that was lost with Redis's data. */
#define RECHECK_MS 55000
#define WORK_SLICE_MS 5
#define STORE_RETRY_MS 250
/* Past this, clients that do not read are dropped: those of the tenant for whom most is held. */
#define MAX_UNSENT_BYTES (64 * MIB)

TAILQ_HEAD(stream_list, stream);

struct followed_job {
	/* First, so that the tree of jobs can be searched with a bare id. */
	struct job_updates updates;
	struct stream_list streams;
};

TAILQ_HEAD(tenant_list, tenant_streams);

struct tenant_streams {
	char name[TENANT_NAME_SIZE];
	size_t count;
	/* Those that have more to read from Redis, and those whose clients are not reading. */
	struct stream_list due, blocked;
	size_t blocked_bytes;
	TAILQ_ENTRY(tenant_streams) in_all, in_due;
};

struct stream {
	struct send_queue out;
	struct handover request;
	/* NULL until the request has been read. */
	struct followed_job *job;
	struct tenant_streams *tenant;
	struct watched_key *key;
	/* The job has changed since this stream last read it. */
	bool behind;
	/* The end of the answer is in `out`. */
	bool ending;
	/* Once `out` is empty, the transfer process is to send the result. */
	bool has_large_result;
	/* Its tenant's `due` or `blocked`, or NULL. */
	struct stream_list *queue;
	/* Its part of its tenant's `blocked_bytes`. */
	size_t blocked_bytes;
	/* `keepalives`, `waits` or NULL. Each has one duration, and so is in order of time. */
	struct stream_list *timer;
	int64_t alarm_ms;
	/* For a stream that waits to the end, and so is in `keepalives`. */
	int64_t deadline_ms;
	TAILQ_ENTRY(stream) in_all, in_job, in_queue, in_timer;
};

struct streams {
	struct store *store;
	const struct served_apis *apis;
	int epoll;
	int transfers;
	size_t count;
	void *jobs;
	struct stream_list all, keepalives, waits;
	/* `due_tenants` have streams that are due, and are served in turn. */
	struct tenant_list tenants, due_tenants;
	struct key_watch keys;
	/* While Redis is away: when to ask it again. */
	int64_t retry_at_ms;
};

struct streams *streams_new(struct store *store, const struct served_apis *apis, int epoll,
			    int transfers)
{
	struct streams *streams = xcalloc(1, sizeof(*streams));
	streams->store = store;
	streams->apis = apis;
	streams->epoll = epoll;
	streams->transfers = transfers;
	TAILQ_INIT(&streams->all);
	TAILQ_INIT(&streams->tenants);
	TAILQ_INIT(&streams->due_tenants);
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
	return stream->request.served;
}

static bool waits_to_the_end(const struct stream *stream)
{
	return is_waiter(stream) && stream->request.served->front_end->waits_to_the_end;
}

static bool is_blocked(const struct stream *stream)
{
	return stream->tenant && stream->queue == &stream->tenant->blocked;
}

static void set_queue(struct streams *streams, struct stream *stream, struct stream_list *queue)
{
	struct tenant_streams *tenant = stream->tenant;
	bool was_due = !TAILQ_EMPTY(&tenant->due);
	if (stream->queue)
		TAILQ_REMOVE(stream->queue, stream, in_queue);
	stream->queue = queue;
	if (queue)
		TAILQ_INSERT_TAIL(queue, stream, in_queue);

	tenant->blocked_bytes -= stream->blocked_bytes;
	stream->blocked_bytes = is_blocked(stream) ? send_queue_bytes(&stream->out) : 0;
	tenant->blocked_bytes += stream->blocked_bytes;
	if (was_due && TAILQ_EMPTY(&tenant->due))
		TAILQ_REMOVE(&streams->due_tenants, tenant, in_due);
	else if (!was_due && !TAILQ_EMPTY(&tenant->due))
		TAILQ_INSERT_TAIL(&streams->due_tenants, tenant, in_due);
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

static void join_tenant(struct streams *streams, struct stream *stream)
{
	struct tenant_streams *tenant = TAILQ_FIRST(&streams->tenants);
	while (tenant && strcmp(tenant->name, stream->request.tenant) != 0)
		tenant = TAILQ_NEXT(tenant, in_all);
	if (!tenant) {
		tenant = xcalloc(1, sizeof(*tenant));
		memcpy(tenant->name, stream->request.tenant, sizeof(tenant->name));
		TAILQ_INIT(&tenant->due);
		TAILQ_INIT(&tenant->blocked);
		TAILQ_INSERT_TAIL(&streams->tenants, tenant, in_all);
	}
	tenant->count++;
	stream->tenant = tenant;
}

static void leave_tenant(struct streams *streams, struct stream *stream)
{
	set_queue(streams, stream, NULL);
	struct tenant_streams *tenant = TAKE_PTR(stream->tenant);
	if (--tenant->count)
		return;
	TAILQ_REMOVE(&streams->tenants, tenant, in_all);
	free(tenant);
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
	if (stream->tenant)
		leave_tenant(streams, stream);
	key_watch_remove(&stream->key);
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

/* Adds what ends the answer without a result. For a reader that is nothing. */
static void print_dismissal(struct buf *out, const struct stream *stream)
{
	if (is_waiter(stream))
		waiter_print_answer(out, &stream->request, NULL);
}

/* Frees the stream. Its connection lives on in the transfer process. */
static void pass_on(struct streams *streams, struct stream *stream)
{
	auto_buf struct buf text = { 0 };
	auto_buf struct buf dismissal = { 0 };
	print_dismissal(&text, stream);
	fastcgi_frame(&dismissal, buf_slice(&text));
	fastcgi_frame_end(&dismissal);

	/* Without what is the stream's own, so that those who ask alike share one answer. */
	struct handover wanted = stream->request;
	wanted.after = 0;
	wanted.finished = false;
	wanted.key_id[0] = '\0';
	if (!is_waiter(stream))
		wanted.headers = NULL;
	auto_buf struct buf query = { 0 };
	handover_print_query(&query, &wanted);

	struct transfer_request request = {
		.kind = TRANSFER_RESULT,
		.input.complete = true,
		.head = buf_slice(&query),
		.answer_name = buf_slice(&query),
		.if_full = buf_slice(&dismissal),
		.if_revoked = buf_slice(&dismissal),
	};
	memcpy(request.caller.tenant, stream->request.tenant, TENANT_NAME_SIZE);
	memcpy(request.caller.key_id, stream->request.key_id, KEY_ID_SIZE);
	/* epoll would go on watching a connection that is open elsewhere. */
	epoll_ctl(streams->epoll, EPOLL_CTL_DEL, stream->out.fd, NULL);
	transfer_request_send(streams->transfers, &request, stream->out.fd);
	close_stream(streams, stream);
}

/* Sends what it can, and puts the stream where it then belongs. May free it. */
static void flush(struct streams *streams, struct stream *stream)
{
	int r = send_queue_flush(&stream->out);
	if (r == -EAGAIN)
		set_queue(streams, stream, &stream->tenant->blocked);
	else if (r < 0 || stream->ending)
		close_stream(streams, stream);
	else if (stream->has_large_result)
		pass_on(streams, stream);
	else
		set_queue(streams, stream, stream->behind ? &stream->tenant->due : NULL);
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

/* May free the stream. */
static void end_with(struct streams *streams, struct stream *stream, const struct buf *text)
{
	send_queue_add(&stream->out, buf_slice(text), true);
	stream->ending = true;
	flush(streams, stream);
}

/* Ends the answer without a result. May free the stream. */
static void dismiss(struct streams *streams, struct stream *stream)
{
	if (stream->ending)
		return;
	auto_buf struct buf text = { 0 };
	print_dismissal(&text, stream);
	end_with(streams, stream, &text);
}

static int read_request(const struct streams *streams, struct stream *stream)
{
	CLEANUP(fastcgi_close) struct fastcgi_request request;
	int r = fastcgi_read(&request, stream->out.fd);
	if (r < 0)
		return r;
	return handover_read(fastcgi_param(&request, "QUERY_STRING"), streams->apis,
			     &stream->request, NULL);
}

/* The subscription is already there, so reading the job after this can miss nothing. */
static void start(struct streams *streams, struct stream *stream)
{
	if (read_request(streams, stream) < 0) {
		close_stream(streams, stream);
		return;
	}
	follow_job(streams, stream);
	join_tenant(streams, stream);
	stream->key = key_watch_add(&streams->keys, stream->request.key_id);
	stream->behind = true;
	const struct settings *settings = store_settings(streams->store);
	if (waits_to_the_end(stream))
		stream->deadline_ms = clock_ms() + longest_wait_ms(settings);
	else if (is_waiter(stream))
		set_timer(stream, &streams->waits, settings->wait_timeout_ms);
	else
		add_greeting(stream);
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
	else if (is_blocked(stream) && (events & EPOLLOUT))
		flush(streams, stream);
}

static void wake(struct streams *streams, struct stream *stream)
{
	stream->job->updates.fresh = false;
	stream->behind = true;
	if (!stream->queue)
		set_queue(streams, stream, &stream->tenant->due);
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

static void send_updates(struct streams *streams, struct stream *stream)
{
	const struct job_updates *updates = &stream->job->updates;
	stream->request.after = updates->last;
	stream->behind = updates->more;
	if (updates->events)
		send_queue_share(&stream->out, updates->events);
	stream->has_large_result = updates->complete && updates->result_is_large;
	stream->ending = updates->complete && !updates->result_is_large;
	if (stream->ending)
		send_queue_share(&stream->out, updates->result_event);
	flush(streams, stream);
}

static void answer_if_ended(struct streams *streams, struct stream *stream, bool has_ended)
{
	const struct ended_job *ended = &stream->job->updates.ended;
	stream->behind = false;
	stream->has_large_result = has_ended && ended->is_large;
	if (!has_ended || ended->is_large) {
		flush(streams, stream);
		return;
	}
	auto_buf struct buf text = { 0 };
	waiter_print_answer(&text, &stream->request, ended);
	end_with(streams, stream, &text);
}

static void catch_up(struct streams *streams, struct stream *stream)
{
	struct job_updates *updates = &stream->job->updates;
	struct error err;
	int r = is_waiter(stream)
			? job_updates_read_end(updates, streams->store, &stream->request, &err)
			: job_updates_read(updates, streams->store, stream->request.after, &err);
	if (r == -ENOENT) {
		dismiss(streams, stream);
		return;
	}
	if (r < 0) {
		if (!streams->retry_at_ms)
			log_warn("streams are waiting for Redis: %s", err.message);
		streams->retry_at_ms = clock_ms() + STORE_RETRY_MS;
		set_queue(streams, stream, &stream->tenant->due);
		return;
	}
	streams->retry_at_ms = 0;
	if (is_waiter(stream))
		answer_if_ended(streams, stream, r);
	else
		send_updates(streams, stream);
}

static void keep_alive(struct streams *streams, struct stream *stream)
{
	if (!stream->job) {
		close_stream(streams, stream);
		return;
	}
	set_timer(stream, &streams->keepalives, KEEPALIVE_MS);
	const struct job_updates *updates = &stream->job->updates;
	if (updates->needs_reader || clock_ms() - updates->read_at_ms >= RECHECK_MS)
		streams_on_notice(streams, stream->request.id);
	if (is_waiter(stream)) {
		if (clock_ms() >= stream->deadline_ms)
			dismiss(streams, stream);
	} else if (!is_blocked(stream)) {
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
	return TAILQ_EMPTY(&streams->due_tenants) ? INT64_MAX : streams->retry_at_ms;
}

/* NULL unless memory is short. Of the tenant for whom most is held, the one blocked longest. */
static struct stream *stream_to_drop(const struct streams *streams)
{
	if (payload_total_bytes() <= MAX_UNSENT_BYTES)
		return NULL;
	struct tenant_streams *most = TAILQ_FIRST(&streams->tenants);
	for (struct tenant_streams *tenant = most; tenant; tenant = TAILQ_NEXT(tenant, in_all))
		if (tenant->blocked_bytes > most->blocked_bytes)
			most = tenant;
	return most ? TAILQ_FIRST(&most->blocked) : NULL;
}

static void catch_up_next_tenant(struct streams *streams)
{
	struct tenant_streams *tenant = TAILQ_FIRST(&streams->due_tenants);
	TAILQ_REMOVE(&streams->due_tenants, tenant, in_due);
	TAILQ_INSERT_TAIL(&streams->due_tenants, tenant, in_due);
	catch_up(streams, TAILQ_FIRST(&tenant->due));
}

/* False if nothing was due. */
static bool work_once(struct streams *streams, int64_t now_ms)
{
	struct stream *dropped = stream_to_drop(streams);
	if (dropped) {
		close_stream(streams, dropped);
	} else if (next_alarm_ms(&streams->waits) <= now_ms) {
		struct stream *stream = TAILQ_FIRST(&streams->waits);
		set_timer(stream, NULL, 0);
		dismiss(streams, stream);
	} else if (next_alarm_ms(&streams->keepalives) <= now_ms) {
		keep_alive(streams, TAILQ_FIRST(&streams->keepalives));
	} else if (next_read_ms(streams) <= now_ms) {
		catch_up_next_tenant(streams);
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

void streams_end_revoked(struct streams *streams)
{
	if (!key_watch_check(&streams->keys, streams->store))
		return;
	struct stream *next;
	for (struct stream *stream = TAILQ_FIRST(&streams->all); stream; stream = next) {
		next = TAILQ_NEXT(stream, in_all);
		if (key_is_revoked(stream->key) && is_blocked(stream))
			close_stream(streams, stream);
		else if (key_is_revoked(stream->key))
			dismiss(streams, stream);
	}
}

static void send_back(struct streams *streams, struct stream *stream)
{
	auto_buf struct buf text = { 0 };
	handover_print_redirect(&text, &stream->request);
	buf_add_text(&text, "\r\n");
	end_with(streams, stream, &text);
}

void streams_dismiss(struct streams *streams)
{
	struct stream *next;
	for (struct stream *stream = TAILQ_FIRST(&streams->all); stream; stream = next) {
		next = TAILQ_NEXT(stream, in_all);
		if (waits_to_the_end(stream) && !stream->ending)
			send_back(streams, stream);
		else if (stream->job)
			dismiss(streams, stream);
	}
}
