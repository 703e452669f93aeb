#include "worker/sandbox/step_output.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/utf8.h"

#define LIVE_BATCH_MS 50
/* An answer follows the echo of its question at once, and a person is watching. */
#define INTERACTIVE_BATCH_MS 10

static const char *const stream_names[] = { "stdout", "stderr" };

static struct buf *kept(const struct step_output *output, size_t stream)
{
	return stream ? &output->run->stderr_bytes : &output->run->stdout_bytes;
}

bool step_output_add(struct step_output *output, bool is_stderr, struct slice bytes)
{
	const struct output_plan *plan = output->plan;
	size_t max_bytes = MAX(output->max_kept_bytes, is_stderr ? 0 : plan->max_compared_bytes);
	struct buf *stream = kept(output, is_stderr);
	size_t earlier_len = stream->len;
	buf_add_capped(stream, bytes, output->max_kept_bytes);
	if (plan->keeps_order)
		run_result_note_arrival(output->run, is_stderr, stream->len - earlier_len);
	output->received[is_stderr] += bytes.len;
	if (plan->comparer && !is_stderr)
		comparer_feed(plan->comparer, bytes);
	if (output->received[is_stderr] > max_bytes)
		return false;
	if (plan->stdout_fd > 0 && !is_stderr && !output->write_code)
		output->write_code = io_write_all(plan->stdout_fd, bytes, 0);
	return true;
}

static struct slice unpublished(const struct step_output *output, size_t stream)
{
	struct slice bytes =
		slice_at(buf_slice(kept(output, stream)), output->published[stream], SIZE_MAX);
	if (!output->ended)
		bytes.len = utf8_boundary(bytes);
	return utf8_cut(bytes, *output->plan->live_bytes);
}

int64_t step_output_publish(struct step_output *output)
{
	const struct job_hooks *hooks = output->hooks;
	if (!output->plan->live_bytes || !hooks->output)
		return INT64_MAX;
	bool due = output->ended || clock_ms() >= output->next_publication_ms;
	for (size_t stream = 0; stream < ARRAY_SIZE(stream_names); stream++) {
		struct slice bytes = unpublished(output, stream);
		if (bytes.len == 0)
			continue;
		if (!due)
			return output->next_publication_ms;
		hooks->output(hooks->context, stream_names[stream], output->plan->test, bytes);
		output->published[stream] += bytes.len;
		*output->plan->live_bytes -= bytes.len;
		output->next_publication_ms =
			clock_ms() + (hooks->input ? INTERACTIVE_BATCH_MS : LIVE_BATCH_MS);
	}
	return INT64_MAX;
}

void step_output_end(struct step_output *output, bool stdout_cut, bool stderr_cut)
{
	output->ended = true;
	for (size_t stream = 0; stream < ARRAY_SIZE(stream_names); stream++) {
		struct buf *bytes = kept(output, stream);
		if (!(stream ? stderr_cut : stdout_cut) && output->received[stream] == bytes->len)
			continue;
		buf_truncate(bytes, utf8_boundary(buf_slice(bytes)));
		output->run->output_truncated = true;
	}
}
