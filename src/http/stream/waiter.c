#include "http/stream/waiter.h"

#include "store/queue/jobs.h"

void ended_job_free(struct ended_job *job)
{
	record_free(&job->record);
	buf_free(&job->request);
	*job = (struct ended_job){ 0 };
}

int ended_job_read(struct store *store, struct blobs *blobs, const struct handover *handover,
		   size_t max_bytes, struct ended_job *out, struct error *err)
{
	int r = store_get_record(store, blobs, handover->id, NULL, max_bytes, &out->record, err);
	if (r < 0 || !out->record.verdict)
		return r;
	out->is_large = out->record.result_left_out;
	if (!out->is_large && !out->record.result)
		return error_set(err, ENOENT, "the job's result has expired");
	out->has_request = handover->with_request;
	if (out->is_large || !handover->with_request)
		return 1;
	r = store_get_request_up_to(store, blobs, handover->id, NULL, max_bytes, &out->request,
				    err);
	out->is_large = max_bytes && (r == -EFBIG || r == -EREMOTE);
	return r == 0 || r == -ENOENT || out->is_large ? 1 : r;
}

void waiter_print_answer(struct buf *out, const struct handover *handover,
			 const struct ended_job *job)
{
	const struct waiter waiter = {
		.job_id = handover->id,
		.context = slice_of(handover->context),
		.record = job ? &job->record : NULL,
		.request = job && handover->with_request ? buf_slice(&job->request) : SLICE(""),
		.table = &handover->served->table,
	};
	auto_answer struct answer answer = { 0 };
	handover->served->front_end->answer_waiter(&answer, &waiter);
	exchange_print_head(out, answer.status, answer.content_type, (int64_t)answer.content.len,
			    slice_of(handover->headers));
	buf_add_slice(out, buf_slice(&answer.content));
}
