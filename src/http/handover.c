#include "http/handover.h"

#include <inttypes.h>
#include <stdio.h>

#include "http/query.h"

void handover_send(struct exchange *exchange, const struct handover *handover)
{
	auto_buf struct buf line = { 0 };
	buf_printf(&line, "X-Accel-Redirect: %.*s/.cee/%s?id=%s&after=%" PRId64,
		   SLICE_ARGS(exchange_param(exchange, "CEE_PREFIX")),
		   handover->accepted ? "wait" : "events", handover->id, handover->after);
	query_add(&line, "finished", slice_of(handover->finished ? "true" : "false"));
	query_add(&line, "accepted", slice_of(handover->accepted));
	query_add(&line, "tenant", slice_of(exchange->caller.tenant));
	query_add(&line, "key_id", slice_of(exchange->caller.key_id));
	query_add(&line, "headers", buf_slice(&exchange->headers));
	buf_truncate(&exchange->headers, 0);
	buf_printf(&exchange->headers, "%s\r\n", buf_text(&line));
	exchange_reply(exchange, 0, NULL);
}

static int read_name(struct slice query, const char *name, char *out, size_t size,
		     struct error *err)
{
	auto_free char *text = NULL;
	int r = query_text(query, name, &text, err);
	snprintf(out, size, "%s", text ? text : "");
	return r;
}

int handover_read(struct slice query, struct handover *out, struct error *err)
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
		r = query_text(query, "accepted", &out->accepted, err);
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
	free(TAKE_PTR(handover->accepted));
	free(TAKE_PTR(handover->headers));
}
