#include "api/mcp/message.h"

#include <math.h>
#include <string.h>

#include "base/base64.h"

#define META_VERSION "io.modelcontextprotocol/protocolVersion"
#define META_CAPABILITIES "io.modelcontextprotocol/clientCapabilities"
#define META_SERVER "io.modelcontextprotocol/serverInfo"
#define MAX_ID_BYTES 256
/* 2^53: past it, a double would not give the same number back. */
#define MAX_ID_NUMBER 9007199254740992.0

/* Only the first is stateless. */
static const char *const versions[] = { "2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26",
					"2024-11-05" };

static size_t version_index(struct slice version)
{
	size_t i = 0;
	while (i < ARRAY_SIZE(versions) && !slice_is(version, versions[i]))
		i++;
	return i;
}

cJSON *mcp_versions(void)
{
	return cJSON_CreateStringArray(versions, ARRAY_SIZE(versions));
}

const char *mcp_agree_on_version(const char *asked)
{
	size_t index = version_index(slice_of(asked));
	return versions[index > 0 && index < ARRAY_SIZE(versions) ? index : 1];
}

cJSON *mcp_server_info(void)
{
	cJSON *json = cJSON_CreateObject();
	json_add_text(json, "name", "cee");
	json_add_text(json, "version", PACKAGE_VERSION);
	return json;
}

/* JSON-RPC has null for an id that is not known. The stateless version leaves it out. */
static cJSON *new_response(struct mcp_reply_to to)
{
	cJSON *json = cJSON_CreateObject();
	json_add_text(json, "jsonrpc", "2.0");
	if (cJSON_IsNumber(to.id))
		json_add_int(json, "id", (int64_t)to.id->valuedouble);
	else if (to.id)
		cJSON_AddItemToObject(json, "id", cJSON_Duplicate(to.id, false));
	else if (!to.is_stateless)
		cJSON_AddNullToObject(json, "id");
	return json;
}

void mcp_answer_result(struct answer *out, struct mcp_reply_to to, cJSON *result)
{
	if (to.is_stateless) {
		json_add_text(result, "resultType", "complete");
		cJSON_AddItemToObject(cJSON_AddObjectToObject(result, "_meta"), META_SERVER,
				      mcp_server_info());
	}
	auto_json cJSON *json = new_response(to);
	cJSON_AddItemToObject(json, "result", result);
	answer_set_json(out, 200, json);
}

static cJSON *add_error(cJSON *response, int code, const char *message)
{
	cJSON *error = cJSON_AddObjectToObject(response, "error");
	json_add_int(error, "code", code);
	json_add_text(error, "message", message);
	return error;
}

void mcp_answer_fault(struct answer *out, struct mcp_reply_to to, int status, int code,
		      const char *message)
{
	auto_json cJSON *json = new_response(to);
	add_error(json, code, message);
	answer_set_json(out, status, json);
}

void mcp_request_free(struct mcp_request *request)
{
	json_free(&request->json);
}

static bool refuse(struct answer *out, const struct mcp_request *request, int code,
		   const char *message)
{
	mcp_answer_fault(out, request->reply_to, 400, code, message);
	return false;
}

static bool refuse_version(struct answer *out, const struct mcp_request *request,
			   struct slice version)
{
	auto_json cJSON *json = new_response(request->reply_to);
	cJSON *data = cJSON_AddObjectToObject(
		add_error(json, MCP_UNSUPPORTED_VERSION, "this protocol version is not supported"),
		"data");
	cJSON_AddItemToObject(data, "supported", mcp_versions());
	json_add_slice(data, "requested", slice_at(version, 0, MAX_ID_BYTES));
	answer_set_json(out, 400, json);
	return false;
}

static bool is_id(const cJSON *id)
{
	if (cJSON_IsString(id))
		return strlen(id->valuestring) <= MAX_ID_BYTES;
	return cJSON_IsNumber(id) && fabs(id->valuedouble) < MAX_ID_NUMBER &&
	       id->valuedouble == floor(id->valuedouble);
}

static bool read_envelope(struct mcp_request *request, struct answer *out)
{
	const cJSON *json = request->json;
	if (!cJSON_IsObject(json))
		return refuse(out, request, MCP_INVALID_REQUEST,
			      "the body must be one JSON-RPC message; a batch is not taken");
	const cJSON *id = cJSON_GetObjectItemCaseSensitive(json, "id");
	if (is_id(id))
		request->reply_to.id = id;
	else if (id)
		return refuse(out, request, MCP_INVALID_REQUEST,
			      "id must be a whole number, or a string of at most 256 bytes");
	request->method = json_get_text(json, "method", NULL);
	request->params = json_get(json, "params");
	bool is_response = json_get(json, "result") || json_get(json, "error");
	if (strcmp(json_get_text(json, "jsonrpc", ""), "2.0") != 0 ||
	    (!request->method && !is_response))
		return refuse(out, request, MCP_INVALID_REQUEST,
			      "a message needs \"jsonrpc\": \"2.0\" and a method");
	if (request->params && !cJSON_IsObject(request->params))
		return refuse(out, request, MCP_INVALID_PARAMS, "params must be an object");
	if (!id || !request->method)
		out->status = 202;
	return id && request->method;
}

/* A header that repeats a part of the body may be in base64, between two marks. */
static bool header_agrees(struct slice header, const char *in_body, bool is_required)
{
	if (!header.len)
		return !is_required;
	auto_buf struct buf decoded = { 0 };
	struct slice inner = header;
	if (slice_consume(&inner, "=?base64?") && slice_ends_with(inner, "?=") &&
	    base64_decode(&decoded, slice_at(inner, 0, inner.len - 2)) == 0)
		header = buf_slice(&decoded);
	return slice_is(header, in_body);
}

/* A client that sends no version header is excused the other headers too. */
static bool check_metadata(struct mcp_request *request, const struct mcp_headers *headers,
			   struct answer *out)
{
	const cJSON *meta = json_get(request->params, "_meta");
	const char *in_body = json_get_text(meta, META_VERSION, NULL);
	struct slice version = in_body ? slice_of(in_body) : headers->version;
	bool is_strict = request->reply_to.is_stateless;
	if (in_body && !header_agrees(headers->version, in_body, false))
		return refuse(out, request, MCP_HEADER_MISMATCH,
			      "MCP-Protocol-Version differs from the version in _meta");
	if (version.len && version_index(version) == ARRAY_SIZE(versions))
		return refuse_version(out, request, version);
	if (is_strict && (!in_body || !cJSON_IsObject(json_get(meta, META_CAPABILITIES))))
		return refuse(out, request, MCP_INVALID_PARAMS,
			      "params._meta needs " META_VERSION " and " META_CAPABILITIES);
	if (!header_agrees(headers->method, request->method, is_strict))
		return refuse(out, request, MCP_HEADER_MISMATCH,
			      "the header Mcp-Method must repeat the method");
	if (strcmp(request->method, "tools/call") == 0 &&
	    !header_agrees(headers->name, json_get_text(request->params, "name", ""), is_strict))
		return refuse(out, request, MCP_HEADER_MISMATCH,
			      "the header Mcp-Name must repeat the tool's name");
	request->reply_to.is_stateless = version_index(version) == 0;
	return true;
}

bool mcp_read_request(struct slice body, const struct mcp_headers *headers,
		      struct mcp_request *request, struct answer *out)
{
	request->reply_to.is_stateless = version_index(headers->version) == 0;
	struct error err;
	if (json_parse(body, &request->json, &err) < 0)
		return refuse(out, request, MCP_PARSE_ERROR, err.message);
	if (!read_envelope(request, out))
		return false;
	if (strcmp(request->method, "initialize") != 0)
		return check_metadata(request, headers, out);
	request->reply_to.is_stateless = false;
	return true;
}
