/*
 * A bulk process: the routes of a request process, for large bodies and large answers. It has no
 * privilege, and never holds a connection. The transfer process gives it one turn at a time.
 * Turns that need the blob store go to the blob-bulk pool, whose processes alone may wait for it.
 */
#include <malloc.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>

#include "base/io.h"
#include "base/log.h"
#include "base/prefork.h"
#include "http/fastcgi_pool.h"
#include "http/routes.h"
#include "http/stream/job_updates.h"
#include "http/transfer/bulk_turn.h"

/* These two add the answer to `out`, unless they fail or need the blob store. */

static struct bulk_report answer_request(struct api *api, const struct bulk_order *order,
					 struct slice head, struct slice body, struct buf *out)
{
	CLEANUP(fastcgi_close) struct fastcgi_request request;
	if (fastcgi_parse(&request, head) < 0)
		return (struct bulk_report){ 0 };
	CLEANUP(exchange_free)
	struct exchange exchange = {
		.api = api,
		.request = &request,
		.body = body,
		.has_turn = true,
		.caller = order->caller,
	};
	routes_dispatch(&exchange);
	record_free(&exchange.job);
	if (exchange.needs_turn == TURN_WITH_BLOB_STORE)
		return (struct bulk_report){ .needs_blob_store = true };
	exchange_frame(&exchange, out);
	return (struct bulk_report){ .succeeded = exchange.status == 200 };
}

static struct bulk_report answer_with_result(struct api *api, struct slice query, struct buf *out)
{
	CLEANUP(handover_free) struct handover request = { 0 };
	struct error err;
	int r = handover_read(query, api->apis, &request, &err);
	if (r == 0) {
		log_set_job(request.id);
		r = job_result_frame(api->store, api->blobs, &request, out, &err);
	}
	if (r == -EREMOTE)
		return (struct bulk_report){ .needs_blob_store = true };
	if (r < 0)
		log_warn("cannot send the result to those who wait: %s", err.message);
	return (struct bulk_report){ .succeeded = r == 0 };
}

static struct bulk_report work(struct api *api, const struct bulk_order *order, int file)
{
	size_t len = order->head_bytes + order->body_bytes;
	char *bytes = mmap(NULL, len, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);
	if (bytes == MAP_FAILED) {
		log_error("cannot map a large request: %s", strerror(errno));
		return (struct bulk_report){ 0 };
	}
	struct slice head = { bytes, order->head_bytes };
	struct slice body = { bytes + head.len, order->body_bytes };
	auto_buf struct buf answer = { 0 };
	struct bulk_report report = order->kind == TRANSFER_RESULT
					    ? answer_with_result(api, head, &answer)
					    : answer_request(api, order, head, body, &answer);
	munmap(bytes, len);
	if (report.needs_blob_store)
		return report;

	int r = ftruncate(file, 0) < 0 || lseek(file, 0, SEEK_SET) < 0
			? -errno
			: io_write_all(file, buf_slice(&answer), 0);
	if (r < 0)
		log_error("cannot keep a large answer: %s", strerror(-r));
	return (struct bulk_report){ r < 0 ? 0 : answer.len, report.succeeded };
}

static void take_turn(struct api *api, int channel)
{
	struct bulk_order order;
	auto_close int file = -1;
	auto_close int turn = bulk_turn_take(channel, &order, &file);
	if (turn < 0)
		return;
	fastcgi_hold_stop(true);
	struct bulk_report report = work(api, &order, file);
	bulk_turn_report(turn, &report);
	log_set_job(NULL);
	malloc_trim(0);
	fastcgi_hold_stop(false);
}

static int take_turns(const struct fastcgi_pool *pool, bool with_blob_store)
{
	CLEANUP(api_close) struct api api = { 0 };
	struct error err;
	int r = api_open(&api, pool, &err);
	if (r == 0 && with_blob_store)
		r = blobs_open(api.store, &api.blobs, &err);
	if (r < 0)
		return pool_report_failure(r, &err);
	struct pollfd sources[] = { { pool->listener, POLLIN, 0 },
				    { prefork_stop_fd(), POLLIN, 0 } };
	while (!prefork_stopping())
		if (poll(sources, ARRAY_SIZE(sources), -1) > 0 && sources[0].revents)
			take_turn(&api, pool->listener);
	return 0;
}

int bulk_pool_run(void *context, size_t index UNUSED)
{
	return take_turns(context, false);
}

int blob_bulk_pool_run(void *context, size_t index UNUSED)
{
	return take_turns(context, true);
}
