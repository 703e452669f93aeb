#include "http/handover.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "http/query.h"

static const char *flag_text(bool flag)
{
	return flag ? "true" : "false";
}

void handover_print_query(struct buf *out, const struct handover *handover)
{
	buf_printf(out, "id=%s&after=%" PRId64 "&finished=%s&with_request=%s", handover->id,
		   handover->after, flag_text(handover->finished),
		   flag_text(handover->with_request));
	query_add(out, "api",
		  slice_of(handover->served ? handover->served->front_end->name : NULL));
	query_add(out, "context", slice_of(handover->context));
	query_add(out, "tenant", slice_of(handover->tenant));
	query_add(out, "key_id", slice_of(handover->key_id));
	query_add(out, "prefix", slice_of(handover->prefix));
	query_add(out, "headers", slice_of(handover->headers));
}

void handover_print_redirect(struct buf *out, const struct handover *handover)
{
	const char *location = "events";
	if (handover->served)
		location = handover->served->front_end->waits_to_the_end ? "long-wait" : "wait";
	buf_printf(out, "X-Accel-Redirect: %s/.cee/%s?", handover->prefix ? handover->prefix : "",
		   location);
	handover_print_query(out, handover);
	buf_add_text(out, "\r\n");
}

static void hand_over(struct exchange *exchange, const char *job_id, struct handover handover)
{
	auto_free char *prefix = slice_dup(exchange_param(exchange, "CEE_PREFIX"));
	auto_free char *headers = buf_take(&exchange->headers);
	handover.prefix = prefix;
	handover.headers = headers;
	snprintf(handover.id, sizeof(handover.id), "%s", job_id);
	memcpy(handover.tenant, exchange->caller.tenant, sizeof(handover.tenant));
	memcpy(handover.key_id, exchange->caller.key_id, sizeof(handover.key_id));
	handover_print_redirect(&exchange->headers, &handover);
	exchange_reply(exchange, 0, NULL);
}

void handover_wait(struct exchange *exchange, const char *job_id, bool with_request)
{
	hand_over(exchange, job_id,
		  (struct handover){ .served = exchange->served,
				     .context = exchange->context.data,
				     .with_request = with_request });
}

void handover_follow(struct exchange *exchange, int64_t after)
{
	hand_over(exchange, exchange->job.id,
		  (struct handover){ .after = after, .finished = exchange->job.verdict });
}

static int read_name(struct slice query, const char *name, char *out, size_t size,
		     struct error *err)
{
	auto_free char *text = NULL;
	int r = query_text(query, name, &text, err);
	snprintf(out, size, "%s", text ? text : "");
	return r;
}

static int read_api(struct slice query, const struct served_apis *apis,
		    const struct served_api **out, struct error *err)
{
	auto_free char *name = NULL;
	int r = query_text(query, "api", &name, err);
	if (r < 0 || !name)
		return r;
	*out = served_api_named(apis, name);
	return *out ? 0 : error_set(err, EINVAL, "that API is not served");
}

int handover_read(struct slice query, const struct served_apis *apis, struct handover *out,
		  struct error *err)
{
	auto_free char *id = NULL;
	int r = query_text(query, "id", &id, err);
	if (r == 0 && !job_id_parse(slice_of(id), out->id))
		r = error_set(err, EINVAL, "id is no job id");
	if (r == 0)
		r = query_int(query, "after", 0, INT64_MAX, &out->after, err);
	if (r == 0)
		r = query_bool(query, "finished", &out->finished, err);
	if (r == 0)
		r = query_bool(query, "with_request", &out->with_request, err);
	if (r == 0)
		r = read_api(query, apis, &out->served, err);
	if (r == 0)
		r = query_text(query, "context", &out->context, err);
	if (r == 0)
		r = query_text(query, "prefix", &out->prefix, err);
	if (r == 0)
		r = query_text(query, "headers", &out->headers, err);
	if (r == 0)
		r = read_name(query, "tenant", out->tenant, sizeof(out->tenant), err);
	if (r == 0)
		r = read_name(query, "key_id", out->key_id, sizeof(out->key_id), err);
	return r;
}

void handover_free(struct handover *handover)
{
	free(TAKE_PTR(handover->context));
	free(TAKE_PTR(handover->prefix));
	free(TAKE_PTR(handover->headers));
}
