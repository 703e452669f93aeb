#include "api/jobe/answers.h"

#include <string.h>

#include "api/jobe/run_spec.h"
#include "base/alloc.h"
#include "base/utf8.h"

enum outcome {
	OUTCOME_COMPILE_ERROR = 11,
	OUTCOME_RUNTIME_ERROR = 12,
	OUTCOME_TIME_LIMIT = 13,
	OUTCOME_SUCCESS = 15,
	OUTCOME_MEMORY_LIMIT = 17,
	OUTCOME_OVERLOAD = 21,
};

struct jobe_result {
	const char *run_id;
	enum outcome outcome;
	struct slice cmpinfo, stdout_bytes, stderr_bytes;
};

/* Of a text that is not UTF-8, only printable ASCII and white space stay as they are. */
static void add_text(cJSON *json, const char *name, struct slice text)
{
	auto_buf struct buf escaped = { 0 };
	bool is_valid = utf8_valid(text);
	for (size_t i = 0; !is_valid && i < text.len; i++) {
		unsigned char byte = (unsigned char)text.data[i];
		if ((byte >= ' ' && byte <= '~') || byte == '\t' || byte == '\n' || byte == '\r')
			buf_add_byte(&escaped, (char)byte);
		else
			buf_printf(&escaped, "\\x%02x", byte);
	}
	json_add_slice(json, name, is_valid ? text : buf_slice(&escaped));
}

static void answer_result(struct answer *out, const struct jobe_result *result)
{
	auto_json cJSON *json = cJSON_CreateObject();
	json_add_text(json, "run_id", result->run_id);
	json_add_int(json, "outcome", result->outcome);
	add_text(json, "cmpinfo", result->cmpinfo);
	add_text(json, "stdout", result->stdout_bytes);
	add_text(json, "stderr", result->stderr_bytes);
	answer_set_json(out, 200, json);
}

static void answer_message(struct answer *out, int status, const char *message)
{
	auto_json cJSON *json = json_text(slice_of(message));
	answer_set_json(out, status, json);
}

static void answer_exception(struct answer *out, int status, const char *cause)
{
	auto_free char *message = xasprintf("Server exception (%s)", cause);
	answer_message(out, status, message);
}

static bool is_overload(enum api_error error)
{
	return error == API_RATE_LIMITED || error == API_QUOTA_EXCEEDED ||
	       error == API_QUEUE_FULL || error == API_STORAGE_FULL || error == API_TRANSFERS_FULL;
}

void jobe_answer_error(struct answer *out, enum api_error error, const char *message,
		       struct slice context)
{
	/* CodeRunner takes a 401 for a rate that was passed. */
	if (error == API_KEY_MISSING || error == API_UNAUTHORIZED)
		answer_message(out, 403,
			       error == API_KEY_MISSING ? "Missing API key" : "Unknown API key");
	else if (error == API_MISSING_BLOBS)
		answer_message(out, 404, JOBE_FILES_MISSING);
	else if (is_overload(error) && context.len)
		answer_result(out, &(struct jobe_result){ "", OUTCOME_OVERLOAD });
	else if (out->status >= 500)
		answer_exception(out, out->status, message);
	else
		answer_message(out, out->status, message);
}

static void replace_all(struct buf *text, struct slice from, struct slice to)
{
	struct buf replaced = { 0 };
	struct slice rest = buf_slice(text);
	const char *found;
	while (from.len && rest.len && (found = memmem(rest.data, rest.len, from.data, from.len))) {
		size_t before = (size_t)(found - rest.data);
		buf_add(&replaced, rest.data, before);
		buf_add_slice(&replaced, to);
		slice_skip(&rest, before + from.len);
	}
	buf_add_slice(&replaced, rest);
	buf_free(text);
	*text = replaced;
}

/* A stream that was cut inside a character would have all its other characters escaped. */
static struct slice whole_characters(const struct run_result *run, const struct buf *stream)
{
	struct slice bytes = buf_slice(stream);
	return run->output_truncated ? slice_at(bytes, 0, utf8_boundary(bytes)) : bytes;
}

static void add_stderr(struct buf *out, const struct run_result *run, const cJSON *row)
{
	buf_add_slice(out, whole_characters(run, &run->stderr_bytes));
	const cJSON *replacement, *replacements = json_get(row, "stderr_replacements");
	cJSON_ArrayForEach(replacement, replacements) {
		replace_all(out, slice_of(replacement->string),
			    slice_of(cJSON_GetStringValue(replacement)));
	}
	if (json_get_bool(row, "trims_stderr")) {
		struct slice text = slice_trim(buf_slice(out));
		buf_truncate(out, text.len ? (size_t)(text.data - out->data) + text.len : 0);
		buf_add_text(out, text.len ? "\n" : "");
	}
	if (run->signal && !out->len)
		buf_printf(out, "%s\n", strsignal(run->signal));
}

/* The exit code does not count. */
static enum outcome outcome_of(const struct run_result *run, struct slice stderr_bytes)
{
	switch (run->verdict) {
	case VERDICT_COMPILE_ERROR:
		return OUTCOME_COMPILE_ERROR;
	case VERDICT_TIMEOUT:
		return OUTCOME_TIME_LIMIT;
	case VERDICT_OOM:
		return OUTCOME_MEMORY_LIMIT;
	default:
		return stderr_bytes.len ? OUTCOME_RUNTIME_ERROR : OUTCOME_SUCCESS;
	}
}

void jobe_answer_waiter(struct answer *out, const struct waiter *waiter)
{
	if (!waiter->record) {
		answer_exception(out, 500, "the wait ended before the job did");
		return;
	}
	const struct job_result *ended = waiter->record->result;
	const struct run_result *run = &ended->run;
	if (!verdict_judges_program(run->verdict)) {
		auto_free char *cause = result_error(ended);
		answer_exception(out, 500, cause);
		return;
	}
	if (waiter->record->result_abridged) {
		answer_exception(out, 500, "storage was full, and the output was not kept whole");
		return;
	}
	const struct id_row *row = jobe_find_language(waiter->table, waiter->context);
	auto_buf struct buf errors = { 0 };
	add_stderr(&errors, run, row ? row->json : NULL);
	struct jobe_result result = { waiter->job_id, outcome_of(run, buf_slice(&errors)),
				      .stdout_bytes = whole_characters(run, &run->stdout_bytes) };
	/* CodeRunner takes any outcome with a stderr for a runtime error. */
	if (result.outcome == OUTCOME_RUNTIME_ERROR)
		result.stderr_bytes = buf_slice(&errors);
	if (result.outcome == OUTCOME_COMPILE_ERROR)
		result.cmpinfo = run->stderr_bytes.len ? whole_characters(run, &run->stderr_bytes)
						       : SLICE("The compiler failed.\n");
	answer_result(out, &result);
}
