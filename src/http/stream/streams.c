#include "http/stream/streams.h"

#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "http/stream/stream_table.h"
#include "http/transfer/transfer_request.h"

#define KEEPALIVE_MS 15000
/* No notice tells of a job that was lost with Redis's data. */
#define RECHECK_MS 55000
#define WORK_SLICE_MS 5
#define STORE_RETRY_MS 250

struct streams {
	struct store *store;
	const struct served_apis *apis;
	int epoll;
	int transfers;
	struct stream_table table;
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
	stream_table_init(&streams->table);
	return streams;
}

size_t streams_count(const struct streams *streams)
{
	return streams->table.count;
}

static bool is_waiter(const struct stream *stream)
{
	return stream->request.served;
}

static bool waits_to_the_end(const struct stream *stream)
{
	return is_waiter(stream) && stream->request.served->front_end->waits_to_the_end;
}

void streams_free(struct streams **streams)
{
	if (*streams)
		stream_table_free(&(*streams)->table);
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
	stream_table_close(&streams->table, stream);
}

/* Sends what it can, and puts the stream where it then belongs. May free it. */
static void flush(struct streams *streams, struct stream *stream)
{
	int r = send_queue_flush(&stream->out);
	if (r == -EAGAIN)
		stream_table_set_queue(&streams->table, stream, &stream->tenant->blocked);
	else if (r < 0 || stream->ending)
		stream_table_close(&streams->table, stream);
	else if (stream->has_large_result)
		pass_on(streams, stream);
	else
		stream_table_set_queue(&streams->table, stream,
				       stream->behind ? &stream->tenant->due : NULL);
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
		stream_table_close(&streams->table, stream);
		return;
	}
	stream_table_index(&streams->table, stream);
	stream->behind = true;
	const struct settings *settings = store_settings(streams->store);
	if (waits_to_the_end(stream))
		stream->deadline_ms = clock_ms() + longest_wait_ms(settings);
	else if (is_waiter(stream))
		stream_set_timer(stream, &streams->table.waits, settings->wait_timeout_ms);
	else
		add_greeting(stream);
	flush(streams, stream);
}

void streams_add(struct streams *streams, int fd)
{
	struct stream *stream = stream_table_add(&streams->table, fd);
	stream_set_timer(stream, &streams->table.keepalives, KEEPALIVE_MS);
	struct epoll_event event = { EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, { .ptr = stream } };
	if (epoll_ctl(streams->epoll, EPOLL_CTL_ADD, fd, &event) < 0) {
		log_warn("cannot watch a stream: %s", strerror(errno));
		stream_table_close(&streams->table, stream);
	}
}

void streams_on_event(struct streams *streams, struct stream *stream, uint32_t events)
{
	if (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR))
		stream_table_close(&streams->table, stream);
	else if (!stream->job && (events & EPOLLIN))
		start(streams, stream);
	else if (stream_is_blocked(stream) && (events & EPOLLOUT))
		flush(streams, stream);
}

static void wake(struct streams *streams, struct stream *stream)
{
	stream->job->updates.fresh = false;
	stream->behind = true;
	if (!stream->queue)
		stream_table_set_queue(&streams->table, stream, &stream->tenant->due);
}

void streams_on_notice(void *context, const char *job_id)
{
	struct streams *streams = context;
	struct stream *stream;
	if (!job_id) {
		for (stream = TAILQ_FIRST(&streams->table.all); stream;
		     stream = TAILQ_NEXT(stream, in_all))
			if (stream->job)
				wake(streams, stream);
		return;
	}
	struct followed_job *job = stream_table_find_job(&streams->table, job_id);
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
		stream_table_set_queue(&streams->table, stream, &stream->tenant->due);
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
		stream_table_close(&streams->table, stream);
		return;
	}
	stream_set_timer(stream, &streams->table.keepalives, KEEPALIVE_MS);
	const struct job_updates *updates = &stream->job->updates;
	if (updates->needs_reader || clock_ms() - updates->read_at_ms >= RECHECK_MS)
		streams_on_notice(streams, stream->request.id);
	if (is_waiter(stream)) {
		if (clock_ms() >= stream->deadline_ms)
			dismiss(streams, stream);
	} else if (!stream_is_blocked(stream)) {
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
	return TAILQ_EMPTY(&streams->table.due_tenants) ? INT64_MAX : streams->retry_at_ms;
}

/* False if nothing was due. */
static bool work_once(struct streams *streams, int64_t now_ms)
{
	struct stream *dropped = stream_table_next_to_drop(&streams->table);
	if (dropped) {
		stream_table_close(&streams->table, dropped);
	} else if (next_alarm_ms(&streams->table.waits) <= now_ms) {
		struct stream *stream = TAILQ_FIRST(&streams->table.waits);
		stream_set_timer(stream, NULL, 0);
		dismiss(streams, stream);
	} else if (next_alarm_ms(&streams->table.keepalives) <= now_ms) {
		keep_alive(streams, TAILQ_FIRST(&streams->table.keepalives));
	} else if (next_read_ms(streams) <= now_ms) {
		catch_up(streams, stream_table_next_due(&streams->table));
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
	return MIN(next_read_ms(streams), MIN(next_alarm_ms(&streams->table.waits),
					      next_alarm_ms(&streams->table.keepalives)));
}

void streams_end_revoked(struct streams *streams)
{
	if (!key_watch_check(&streams->table.keys, streams->store))
		return;
	struct stream *next;
	for (struct stream *stream = TAILQ_FIRST(&streams->table.all); stream; stream = next) {
		next = TAILQ_NEXT(stream, in_all);
		if (key_is_revoked(stream->key) && stream_is_blocked(stream))
			stream_table_close(&streams->table, stream);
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
	for (struct stream *stream = TAILQ_FIRST(&streams->table.all); stream; stream = next) {
		next = TAILQ_NEXT(stream, in_all);
		if (waits_to_the_end(stream) && !stream->ending)
			send_back(streams, stream);
		else if (stream->job)
			dismiss(streams, stream);
	}
}
