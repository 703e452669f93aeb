/* An MCP message and the arguments of run_code; and the same bytes as what a program gave back. */
#include "api/mcp/arguments.h"
#include "api/mcp/message.h"
#include "api/mcp/pictures.h"
#include "api/mcp/tool_result.h"
#include "front_end.h"
#include "fuzz.h"

static void read_message(struct slice input, const struct mcp_headers *headers)
{
	auto_mcp_request struct mcp_request request = { 0 };
	auto_answer struct answer answer = { 0 };
	if (!mcp_read_request(input, headers, &request, &answer)) {
		assert(answer.status == (answer.content.len ? 400 : 202));
		return;
	}
	auto_spec struct job_spec spec = { 0 };
	auto_strv struct strv warnings = { 0 };
	struct error err = { "" };
	if (mcp_arguments_to_spec(json_get(request.params, "arguments"), fuzz_rules(), &spec,
				  &warnings, &err) == 0) {
		check_accepted_spec(&spec);
		cJSON_Delete(mcp_given_pictures(&spec));
	}
	mcp_answer_result(&answer, request.reply_to, mcp_tool_result(slice_of(err.message), true));
	check_is_json(&answer.content);
}

static void show_output(struct slice input)
{
	auto_result struct job_result result = { 0 };
	/* Long enough to be cut. */
	while (input.len && result.run.stdout_bytes.len < 5 * KIB)
		buf_add_slice(&result.run.stdout_bytes, input);
	buf_add_slice(&result_files_add(&result.files, "a.png")->content, input);
	auto_json cJSON *json = mcp_job_result(&(struct job_record){ .result = &result }, NULL);
	auto_buf struct buf text = { 0 };
	json_print(&text, json);
	check_is_json(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct slice input = { (const char *)data, size };
	read_message(input, &(struct mcp_headers){ 0 });
	read_message(input, &(struct mcp_headers){ SLICE("2026-07-28"), SLICE("tools/call"),
						   SLICE("run_code") });
	read_message(SLICE("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\"}"),
		     &(struct mcp_headers){ .name = input });
	show_output(input);
	return 0;
}
