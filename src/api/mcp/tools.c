#include "api/mcp/tools.h"

#include <inttypes.h>
#include <string.h>

#include "api/admission.h"
#include "api/mcp/arguments.h"
#include "api/mcp/pictures.h"
#include "api/mcp/tool_result.h"
#include "api/runnable.h"
#include "base/alloc.h"
#include "base/embed.h"
#include "http/handover.h"

EMBED(tools_json, "src/api/mcp/tools.json");

cJSON *mcp_tool_definitions(void)
{
	cJSON *tools = NULL;
	if (json_parse(tools_json(), &tools, NULL) < 0)
		abort();
	return tools;
}

/* Takes ownership of `given`, which may be NULL. */
static void set_context(struct exchange *exchange, struct mcp_reply_to to, cJSON *given)
{
	auto_json cJSON *json = cJSON_CreateObject();
	cJSON_AddItemToObject(json, "id",
			      cJSON_IsNumber(to.id) ? json_int((int64_t)to.id->valuedouble)
						    : cJSON_Duplicate(to.id, false));
	cJSON_AddBoolToObject(json, "stateless", to.is_stateless);
	if (given)
		cJSON_AddItemToObject(json, "given", given);
	buf_truncate(&exchange->context, 0);
	json_print(&exchange->context, json);
}

static struct mcp_reply_to reply_to_of(const cJSON *context)
{
	return (struct mcp_reply_to){ json_get(context, "id"),
				      json_get_bool(context, "stateless") };
}

void mcp_answer_error(struct answer *out, enum api_error error, const char *message,
		      struct slice context)
{
	auto_json cJSON *json = NULL;
	if (json_parse(context, &json, NULL) == 0) {
		mcp_answer_result(out, reply_to_of(json), mcp_tool_result(slice_of(message), true));
		return;
	}
	/* JSON-RPC leaves the positive codes to the application. */
	mcp_answer_fault(out, (struct mcp_reply_to){ .is_stateless = true }, out->status,
			 error == API_BAD_REQUEST ? MCP_INVALID_REQUEST : out->status, message);
}

void mcp_answer_waiter(struct answer *out, const struct waiter *waiter)
{
	auto_json cJSON *json = NULL;
	if (waiter->record && json_parse(waiter->context, &json, NULL) == 0) {
		mcp_answer_result(out, reply_to_of(json),
				  mcp_job_result(waiter->record, json_get(json, "given")));
		return;
	}
	out->status = api_error_status(API_INTERNAL_ERROR);
	mcp_answer_error(out, API_INTERNAL_ERROR, "the server has no result for the job; try again",
			 waiter->context);
}

static void run_code(struct exchange *exchange, const struct mcp_request *request)
{
	const cJSON *arguments = json_get(request->params, "arguments");
	const struct request_rules rules = rules_for_caller(exchange);
	auto_spec struct job_spec spec = { 0 };
	auto_strv struct strv warnings = { 0 };
	struct error err;
	if (mcp_arguments_to_spec(arguments, &rules, &spec, &warnings, &err) < 0) {
		exchange_fail(exchange, API_BAD_REQUEST, "%s", err.message);
		return;
	}
	/* The rest of the message is the client's own, and may hold its secrets. */
	auto_buf struct buf stored = { 0 };
	json_print(&stored, arguments);
	const struct submission submission = { .spec = &spec,
					       .request = buf_slice(&stored),
					       .warnings = &warnings };
	char id[JOB_ID_SIZE];
	if (!submit_as(exchange, submission, id))
		return;
	set_context(exchange, request->reply_to, mcp_given_pictures(&spec));
	handover_wait(exchange, id, false);
}

static void describe_language(const struct language *language, const char *version,
			      const struct request_rules *rules, cJSON *entry, struct buf *text)
{
	json_add_text(entry, "id", language->id);
	json_add_text(entry, "name", language->name);
	json_add_text(entry, "version", version);
	json_add_strings(entry, "aliases", &language->aliases);
	json_add_text(entry, "filename", language->filename);
	struct limits limits = request_describe_limits(rules, language, entry);
	buf_printf(text, "%s: %s, version %s; %s; %" PRId64 " ms and %" PRId64 " MB by default\n",
		   language->id, language->name, *version ? version : "unknown", language->filename,
		   limits.wall_ms, limits.memory_mb);
}

static void list_languages(struct exchange *exchange, const struct mcp_request *request)
{
	auto_announced_languages struct announced_languages announced = { 0 };
	if (!runnable_load(exchange, &announced))
		return;
	const struct request_rules rules = rules_for_caller(exchange);
	auto_buf struct buf text = { 0 };
	cJSON *data = cJSON_CreateObject();
	cJSON *list = cJSON_AddArrayToObject(data, "languages");
	for (size_t i = 0; i < rules.languages->count; i++) {
		const struct language *language = &rules.languages->items[i];
		const struct announced_language *found =
			announced_languages_find(&announced, language->id);
		if (found)
			describe_language(language, found->version, &rules,
					  json_append_object(list), &text);
	}
	cJSON *result = mcp_tool_result(
		text.len ? buf_slice(&text) : SLICE("No worker has announced a language."), false);
	cJSON_AddItemToObject(result, "structuredContent", data);
	auto_answer struct answer answer = { 0 };
	mcp_answer_result(&answer, request->reply_to, result);
	exchange_reply_with(exchange, &answer);
}

void mcp_call_tool(struct exchange *exchange, const struct mcp_request *request)
{
	const char *name = json_get_text(request->params, "name", "");
	set_context(exchange, request->reply_to, NULL);
	if (strcmp(name, "run_code") == 0) {
		run_code(exchange, request);
	} else if (strcmp(name, "list_languages") == 0) {
		list_languages(exchange, request);
	} else {
		auto_answer struct answer answer = { 0 };
		mcp_answer_fault(
			&answer, request->reply_to, 200, MCP_INVALID_PARAMS,
			"there is no such tool; the tools are run_code and list_languages");
		exchange_reply_with(exchange, &answer);
	}
}
