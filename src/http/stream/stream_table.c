#include "http/stream/stream_table.h"

#include <search.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"

/* Past this, clients that do not read are dropped: those of the tenant for whom most is held. */
#define MAX_UNSENT_BYTES (64 * MIB)

void stream_table_init(struct stream_table *table)
{
	*table = (struct stream_table){ 0 };
	TAILQ_INIT(&table->all);
	TAILQ_INIT(&table->tenants);
	TAILQ_INIT(&table->due_tenants);
	TAILQ_INIT(&table->keepalives);
	TAILQ_INIT(&table->waits);
}

void stream_table_free(struct stream_table *table)
{
	while (!TAILQ_EMPTY(&table->all))
		stream_table_close(table, TAILQ_FIRST(&table->all));
}

struct stream *stream_table_add(struct stream_table *table, int fd)
{
	struct stream *stream = xcalloc(1, sizeof(*stream));
	stream->out.fd = fd;
	TAILQ_INSERT_TAIL(&table->all, stream, in_all);
	table->count++;
	return stream;
}

bool stream_is_blocked(const struct stream *stream)
{
	return stream->tenant && stream->queue == &stream->tenant->blocked;
}

void stream_table_set_queue(struct stream_table *table, struct stream *stream,
			    struct stream_list *queue)
{
	struct tenant_streams *tenant = stream->tenant;
	bool was_due = !TAILQ_EMPTY(&tenant->due);
	if (stream->queue)
		TAILQ_REMOVE(stream->queue, stream, in_queue);
	stream->queue = queue;
	if (queue)
		TAILQ_INSERT_TAIL(queue, stream, in_queue);

	tenant->blocked_bytes -= stream->blocked_bytes;
	stream->blocked_bytes = stream_is_blocked(stream) ? send_queue_bytes(&stream->out) : 0;
	tenant->blocked_bytes += stream->blocked_bytes;
	if (was_due && TAILQ_EMPTY(&tenant->due))
		TAILQ_REMOVE(&table->due_tenants, tenant, in_due);
	else if (!was_due && !TAILQ_EMPTY(&tenant->due))
		TAILQ_INSERT_TAIL(&table->due_tenants, tenant, in_due);
}

void stream_set_timer(struct stream *stream, struct stream_list *timer, int64_t duration_ms)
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

struct followed_job *stream_table_find_job(struct stream_table *table, const char *id)
{
	void **node = tfind(id, &table->jobs, compare_ids);
	return node ? *node : NULL;
}

static void follow_job(struct stream_table *table, struct stream *stream)
{
	struct followed_job *job = stream_table_find_job(table, stream->request.id);
	if (!job) {
		job = xcalloc(1, sizeof(*job));
		memcpy(job->updates.id, stream->request.id, JOB_ID_SIZE);
		TAILQ_INIT(&job->streams);
		if (!tsearch(job, &table->jobs, compare_ids))
			abort();
	}
	TAILQ_INSERT_TAIL(&job->streams, stream, in_job);
	stream->job = job;
}

static void join_tenant(struct stream_table *table, struct stream *stream)
{
	struct tenant_streams *tenant = TAILQ_FIRST(&table->tenants);
	while (tenant && strcmp(tenant->name, stream->request.tenant) != 0)
		tenant = TAILQ_NEXT(tenant, in_all);
	if (!tenant) {
		tenant = xcalloc(1, sizeof(*tenant));
		memcpy(tenant->name, stream->request.tenant, sizeof(tenant->name));
		TAILQ_INIT(&tenant->due);
		TAILQ_INIT(&tenant->blocked);
		TAILQ_INSERT_TAIL(&table->tenants, tenant, in_all);
	}
	tenant->count++;
	stream->tenant = tenant;
}

void stream_table_index(struct stream_table *table, struct stream *stream)
{
	follow_job(table, stream);
	join_tenant(table, stream);
	stream->key = key_watch_add(&table->keys, stream->request.key_id);
}

static void leave_tenant(struct stream_table *table, struct stream *stream)
{
	stream_table_set_queue(table, stream, NULL);
	struct tenant_streams *tenant = TAKE_PTR(stream->tenant);
	if (--tenant->count)
		return;
	TAILQ_REMOVE(&table->tenants, tenant, in_all);
	free(tenant);
}

void stream_table_close(struct stream_table *table, struct stream *stream)
{
	struct followed_job *job = stream->job;
	if (job)
		TAILQ_REMOVE(&job->streams, stream, in_job);
	if (job && TAILQ_EMPTY(&job->streams)) {
		tdelete(job, &table->jobs, compare_ids);
		job_updates_free(&job->updates);
		free(job);
	}
	if (stream->tenant)
		leave_tenant(table, stream);
	key_watch_remove(&stream->key);
	stream_set_timer(stream, NULL, 0);
	TAILQ_REMOVE(&table->all, stream, in_all);
	table->count--;
	send_queue_close(&stream->out);
	handover_free(&stream->request);
	free(stream);
}

struct stream *stream_table_next_to_drop(const struct stream_table *table)
{
	if (payload_total_bytes() <= MAX_UNSENT_BYTES)
		return NULL;
	struct tenant_streams *most = TAILQ_FIRST(&table->tenants);
	for (struct tenant_streams *tenant = most; tenant; tenant = TAILQ_NEXT(tenant, in_all))
		if (tenant->blocked_bytes > most->blocked_bytes)
			most = tenant;
	return most ? TAILQ_FIRST(&most->blocked) : NULL;
}

struct stream *stream_table_next_due(struct stream_table *table)
{
	struct tenant_streams *tenant = TAILQ_FIRST(&table->due_tenants);
	TAILQ_REMOVE(&table->due_tenants, tenant, in_due);
	TAILQ_INSERT_TAIL(&table->due_tenants, tenant, in_due);
	return TAILQ_FIRST(&tenant->due);
}
