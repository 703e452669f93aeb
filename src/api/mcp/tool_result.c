#include "api/mcp/tool_result.h"

#include <inttypes.h>
#include <string.h>

#include "api/mcp/pictures.h"
#include "base/clock.h"
#include "base/utf8.h"
#include "job/result/result_json.h"

/* Of each stream. A model pays for all that it is given, and some clients give it both. */
#define TEXT_STREAM_BYTES (4 * KIB)
#define DATA_STREAM_BYTES (32 * KIB)

static cJSON *text_block(struct slice text)
{
	cJSON *block = cJSON_CreateObject();
	json_add_text(block, "type", "text");
	json_add_slice(block, "text", text);
	return block;
}

cJSON *mcp_tool_result(struct slice text, bool is_error)
{
	cJSON *json = cJSON_CreateObject();
	cJSON_AddItemToArray(cJSON_AddArrayToObject(json, "content"), text_block(text));
	cJSON_AddBoolToObject(json, "isError", is_error);
	return json;
}

static void print_outcome(struct buf *out, const struct job_record *record)
{
	const struct job_result *result = record->result;
	const struct run_result *run = &result->run;
	int64_t wall_ms = run->wall_ns / NS_PER_MS;
	buf_printf(out, "%s: ", verdict_name(run->verdict));
	if (run->verdict == VERDICT_COMPILE_ERROR) {
		buf_add_text(out, "the program did not compile, and was not run.");
	} else if (run->verdict == VERDICT_TIMEOUT) {
		buf_printf(out,
			   "stopped at the time limit of %" PRId64
			   " ms. Make it faster, or raise timeout_ms.",
			   record->timeout_ms);
	} else if (run->verdict == VERDICT_OOM) {
		buf_printf(out,
			   "stopped at the memory limit of %" PRId64
			   " MB. Use less, or raise memory_mb.",
			   record->memory_limit_mb);
	} else if (run->verdict == VERDICT_CANCELLED) {
		buf_add_text(out, "the job was cancelled before it ended.");
	} else if (!verdict_judges_program(run->verdict)) {
		buf_printf(out, "the server failed, and not the program. Try again. %s",
			   result->cause ? result->cause : "");
	} else if (run->signal) {
		auto_free char *name = signal_name(run->signal);
		buf_printf(out, "killed by %s after %" PRId64 " ms.", name, wall_ms);
	} else {
		buf_printf(out, "exit code %d after %" PRId64 " ms.", run->exit_code, wall_ms);
	}
	buf_add_byte(out, '\n');
}

/* Of a long stream, its start and its end: an error is usually in one of them. */
static void print_stream(struct buf *out, const char *title, const struct buf *stream)
{
	struct slice rest = buf_slice(stream);
	if (!rest.len)
		return;
	buf_printf(out, "--- %s ---\n", title);
	if (rest.len > TEXT_STREAM_BYTES) {
		struct slice head = utf8_cut(rest, TEXT_STREAM_BYTES / 2);
		size_t tail_at = utf8_cut(rest, rest.len - TEXT_STREAM_BYTES / 2).len;
		buf_add_slice(out, head);
		buf_printf(out, "\n[%zu bytes left out]\n", tail_at - head.len);
		slice_skip(&rest, tail_at);
	}
	buf_add_slice(out, rest);
	buf_add_text(out, slice_ends_with(rest, "\n") ? "" : "\n");
}

static void print_streams(struct buf *out, const struct job_result *result)
{
	const struct run_result *run = &result->run;
	bool has_run = run->verdict != VERDICT_COMPILE_ERROR;
	if (!has_run)
		print_stream(out, "compiler's stdout", &result->compile.stdout_bytes);
	print_stream(out, "stdout", &run->stdout_bytes);
	print_stream(out, has_run ? "stderr" : "compiler's stderr", &run->stderr_bytes);
	if (has_run && verdict_judges_program(run->verdict) && !run->stdout_bytes.len &&
	    !run->stderr_bytes.len)
		buf_add_text(out, "It printed nothing.\n");
	if (run->output_truncated)
		buf_add_text(out, "It printed more than is kept, so its last output is missing.\n");
}

/* cee's own form of a result, with less output and no files. */
static cJSON *structured_result(const struct job_result *whole)
{
	auto_result struct job_result cut = { .compiled = whole->compiled };
	memcpy(cut.id, whole->id, sizeof(cut.id));
	cut.cause = whole->cause ? slice_dup(slice_of(whole->cause)) : NULL;
	run_result_copy(&cut.run, &whole->run, SIZE_MAX);
	run_result_copy(&cut.compile, &whole->compile, SIZE_MAX);
	run_result_cut(&cut.run, DATA_STREAM_BYTES);
	run_result_cut(&cut.compile, DATA_STREAM_BYTES);
	return result_to_json(&cut);
}

cJSON *mcp_job_result(const struct job_record *record, const cJSON *given)
{
	const struct job_result *result = record->result;
	auto_json cJSON *images = cJSON_CreateArray();
	auto_strv struct strv names = { 0 };
	bool has_all = mcp_add_pictures(images, &result->files, given, &names);

	auto_buf struct buf text = { 0 };
	print_outcome(&text, record);
	for (size_t i = 0; i < record->warnings.count; i++)
		buf_printf(&text, "Note: %s.\n", record->warnings.items[i]);
	auto_free char *joined = strv_join(&names, ", ");
	if (names.count)
		buf_printf(&text, "Pictures, in the order of the images: %s\n", joined);
	if (!has_all)
		buf_add_text(&text, "Some pictures were left out. Save fewer or smaller ones.\n");
	print_streams(&text, result);

	cJSON *json = mcp_tool_result(buf_slice(&text), result->run.verdict != VERDICT_OK);
	while (images->child)
		cJSON_AddItemToArray(json_get(json, "content"),
				     cJSON_DetachItemFromArray(images, 0));
	cJSON *data = structured_result(result);
	json_add_strings(data, "pictures", &names);
	if (record->warnings.count)
		json_add_strings(data, "warnings", &record->warnings);
	cJSON_AddItemToObject(json, "structuredContent", data);
	return json;
}
