#include "client/problem/parallel.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "client/interrupt.h"
#include "client/progress.h"

#define REDRAW_MS 250

struct shared {
	struct parallel *parallel;
	atomic_size_t next;
	atomic_size_t done;
	atomic_int failure;
	/* Written only by the thread that set `failure`. */
	struct error *err;
};

struct thread {
	pthread_t id;
	struct http_client http;
	struct shared *shared;
};

static void fail(struct shared *shared, int rc, const struct error *why)
{
	int none = 0;
	if (atomic_compare_exchange_strong(&shared->failure, &none, rc))
		*shared->err = *why;
}

static void *work(void *context)
{
	struct thread *thread = context;
	struct shared *shared = thread->shared;
	for (size_t index; !shared->failure && !interrupt_signal &&
			   (index = shared->next++) < shared->parallel->count;) {
		struct error why;
		int rc = shared->parallel->work(shared->parallel, &thread->http, index, &why);
		if (rc < 0)
			fail(shared, rc, &why);
		shared->done++;
	}
	return NULL;
}

static void show_progress(const struct shared *shared, int64_t started_ms)
{
	const struct parallel *parallel = shared->parallel;
	auto_buf struct buf line = { 0 };
	buf_printf(&line, "%s:", parallel->activity);
	if (parallel->total_bytes)
		buf_printf(&line, " %.1f of %.1f MiB,", (double)parallel->done_bytes / (double)MIB,
			   (double)parallel->total_bytes / (double)MIB);
	else if (parallel->count > 1)
		buf_printf(&line, " %zu of %zu,", (size_t)shared->done, parallel->count);
	buf_printf(&line, " %" PRId64 " s", (clock_ms() - started_ms) / 1000);
	progress_show(buf_text(&line));
}

static bool join_soon(pthread_t id)
{
	int64_t until_us = clock_unix_us() + REDRAW_MS * INT64_C(1000);
	struct timespec until = { until_us / 1000000, until_us % 1000000 * 1000 };
	return pthread_timedjoin_np(id, NULL, &until) != ETIMEDOUT;
}

int parallel_run(struct parallel *parallel, const struct server *server, struct error *err)
{
	struct shared shared = { parallel, .err = err };
	size_t wanted = MIN(parallel->threads, parallel->count), started = 0;
	auto_free struct thread *threads = xcalloc(wanted + 1, sizeof(*threads));
	int64_t started_ms = clock_ms();
	for (; started < wanted; started++) {
		struct thread *thread = &threads[started];
		struct error why;
		thread->shared = &shared;
		int rc = http_client_open(&thread->http, server->http.url, &why);
		if (rc == 0 && (rc = -pthread_create(&thread->id, NULL, work, thread)) < 0)
			error_format(&why, "cannot start a thread: %s", strerror(-rc));
		if (rc < 0) {
			fail(&shared, rc, &why);
			http_client_close(&thread->http);
			break;
		}
	}
	for (size_t i = 0; i < started; i++) {
		while (!join_soon(threads[i].id))
			show_progress(&shared, started_ms);
		http_client_close(&threads[i].http);
	}
	progress_clear();
	return interrupt_signal ? error_set(err, EINTR, "interrupted") : shared.failure;
}
