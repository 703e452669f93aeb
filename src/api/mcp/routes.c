#include "api/mcp/routes.h"

#include <string.h>

#include "api/mcp/tools.h"

/* The tools change only with the program. */
#define CACHE_MS 3600000

static cJSON *describe_server(void)
{
	cJSON *result = cJSON_CreateObject();
	cJSON_AddObjectToObject(cJSON_AddObjectToObject(result, "capabilities"), "tools");
	json_add_text(
		result, "instructions",
		"run_code runs a program in a sandbox without a network. Nothing is kept from "
		"one call to the next. list_languages has the languages.");
	return result;
}

static cJSON *allow_caching(cJSON *result)
{
	json_add_int(result, "ttlMs", CACHE_MS);
	json_add_text(result, "cacheScope", "public");
	return result;
}

/* NULL for a method that is not offered. */
static cJSON *fixed_result(struct mcp_request *request)
{
	cJSON *result = NULL;
	if (strcmp(request->method, "server/discover") == 0) {
		request->reply_to.is_stateless = true;
		result = allow_caching(describe_server());
		cJSON_AddItemToObject(result, "supportedVersions", mcp_versions());
	} else if (strcmp(request->method, "initialize") == 0) {
		result = describe_server();
		json_add_text(result, "protocolVersion",
			      mcp_agree_on_version(
				      json_get_text(request->params, "protocolVersion", "")));
		cJSON_AddItemToObject(result, "serverInfo", mcp_server_info());
	} else if (strcmp(request->method, "tools/list") == 0) {
		result = allow_caching(cJSON_CreateObject());
		cJSON_AddItemToObject(result, "tools", mcp_tool_definitions());
	} else if (strcmp(request->method, "ping") == 0) {
		result = cJSON_CreateObject();
	}
	return result;
}

static void answer_request(struct answer *out, struct mcp_request *request)
{
	cJSON *result = fixed_result(request);
	/* To an earlier client, a 404 would mean that its session has ended. */
	if (!result)
		mcp_answer_fault(out, request->reply_to, request->reply_to.is_stateless ? 404 : 200,
				 MCP_METHOD_NOT_FOUND, "there is no such method");
	else
		mcp_answer_result(out, request->reply_to, result);
}

static void handle_message(struct exchange *exchange)
{
	const struct mcp_headers headers = {
		.version = exchange_param(exchange, "HTTP_MCP_PROTOCOL_VERSION"),
		.method = exchange_param(exchange, "HTTP_MCP_METHOD"),
		.name = exchange_param(exchange, "HTTP_MCP_NAME"),
	};
	auto_mcp_request struct mcp_request request = { 0 };
	auto_answer struct answer answer = { 0 };
	if (mcp_read_request(exchange->body, &headers, &request, &answer)) {
		if (strcmp(request.method, "tools/call") == 0) {
			mcp_call_tool(exchange, &request);
			return;
		}
		answer_request(&answer, &request);
	}
	exchange_reply_with(exchange, &answer);
}

static const struct route routes[] = {
	{ "POST", "", ACCESS_TENANT, handle_message },
};

const struct front_end mcp_front_end = {
	.name = "mcp",
	.base_paths = (const char *const[]){ "/mcp", NULL },
	.routes = routes,
	.route_count = ARRAY_SIZE(routes),
	.admits_any_header = true,
	.answer_error = mcp_answer_error,
	.answer_waiter = mcp_answer_waiter,
	.waits_to_the_end = true,
};
