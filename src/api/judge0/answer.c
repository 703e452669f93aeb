#include "api/judge0/answer.h"

#include "api/judge0/encoding.h"
#include "api/judge0/request.h"
#include "api/judge0/status.h"
#include "base/clock.h"

struct figures {
	int64_t cpu_ns, memory_bytes;
};

/* Of the runs that there were. An abridged result has only the last. */
static struct figures mean_figures(const struct job_result *result)
{
	struct figures sum = { 0 };
	int64_t count = 0;
	for (size_t i = 0; result->tests && i < result->test_count; i++) {
		const struct run_result *run = &result->tests[i].run;
		sum.cpu_ns += run->cpu_ns;
		sum.memory_bytes += run->memory_bytes;
		count += run->verdict != VERDICT_SKIPPED;
	}
	return count ? (struct figures){ sum.cpu_ns / count, sum.memory_bytes / count }
		     : (struct figures){ result->run.cpu_ns, result->run.memory_bytes };
}

static cJSON *text_unless_empty(struct slice bytes, bool in_base64)
{
	return bytes.len ? judge0_text(bytes, in_base64) : NULL;
}

static cJSON *compile_output(const struct job_result *result, bool in_base64)
{
	auto_buf struct buf output = { 0 };
	if (result && result->compile.timeout)
		buf_add_text(&output, "Compilation time limit exceeded.");
	else if (result)
		run_result_merge_streams(&result->compile, &output);
	return text_unless_empty(buf_slice(&output), in_base64);
}

static cJSON *run_field(const struct job_result *result, const struct judge0_ending *ending,
			enum judge0_field field, bool in_base64)
{
	switch (field) {
	case JUDGE0_STDOUT:
		return text_unless_empty(buf_slice(&ending->run->stdout_bytes), in_base64);
	case JUDGE0_STDERR:
		return text_unless_empty(buf_slice(&ending->run->stderr_bytes), in_base64);
	case JUDGE0_TIME:
		return judge0_seconds(mean_figures(result).cpu_ns / NS_PER_MS);
	case JUDGE0_WALL_TIME:
		return judge0_seconds(ending->run->wall_ns / NS_PER_MS);
	case JUDGE0_MEMORY:
		return json_int(mean_figures(result).memory_bytes / (int64_t)KIB);
	case JUDGE0_EXIT_CODE:
		return json_int(ending->exit_code);
	case JUDGE0_EXIT_SIGNAL:
		return ending->signal ? json_int(ending->signal) : NULL;
	default:
		return NULL;
	}
}

/* NULL for null. */
static cJSON *record_field(const struct job_record *record, const struct judge0_ending *ending,
			   enum judge0_field field, bool in_base64)
{
	switch (field) {
	case JUDGE0_TOKEN:
		return json_text(slice_of(record->id));
	case JUDGE0_STATUS:
		return judge0_status_to_json(ending->status);
	case JUDGE0_STATUS_ID:
		return json_int(ending->status);
	case JUDGE0_MESSAGE:
		return text_unless_empty(slice_of(ending->message), in_base64);
	case JUDGE0_COMPILE_OUTPUT:
		return compile_output(record->result, in_base64);
	case JUDGE0_CREATED_AT:
		return judge0_moment(record->created_us);
	case JUDGE0_FINISHED_AT:
		return record->finished_us ? judge0_moment(record->finished_us) : NULL;
	default:
		return ending->run ? run_field(record->result, ending, field, in_base64) : NULL;
	}
}

cJSON *judge0_submission_to_json(const struct job_record *record, struct slice request,
				 struct judge0_view view)
{
	const struct judge0_ending ending = judge0_ending_of(record);
	auto_json cJSON *stored = request.len ? judge0_request_decode(request) : NULL;
	cJSON *json = cJSON_CreateObject();
	for (enum judge0_field field = 0; field < JUDGE0_FIELD_COUNT; field++) {
		if (!(view.fields >> field & 1))
			continue;
		cJSON *value = field < JUDGE0_LANGUAGE
				       ? record_field(record, &ending, field, view.in_base64)
				       : judge0_request_echo(stored, field, view.in_base64);
		cJSON_AddItemToObjectCS(json, judge0_fields[field].name,
					value ? value : cJSON_CreateNull());
	}
	return json;
}

cJSON *judge0_token_to_json(const char *job_id)
{
	cJSON *json = cJSON_CreateObject();
	json_add_text(json, "token", job_id);
	return json;
}

static void print_callback(struct buf *out, const struct job_record *record)
{
	auto_json cJSON *json = judge0_submission_to_json(
		record, SLICE(""),
		(struct judge0_view){ JUDGE0_DEFAULT_FIELDS, .in_base64 = true });
	json_print(out, json);
}

const struct callback_form judge0_callback_form = {
	.name = "judge0",
	.method = "PUT",
	.max_tries = 3,
	.timeout_ms = 5000,
	.print_body = print_callback,
};
