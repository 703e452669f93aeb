/*
 * MCP's JSON-RPC messages. Since 2026-07-28 each request names its version. Earlier clients begin
 * with `initialize`, but nothing of that is needed later, so no state is kept for them either.
 */
#pragma once

#include "http/front_end.h"

enum mcp_error_code {
	MCP_PARSE_ERROR = -32700,
	MCP_INVALID_REQUEST = -32600,
	MCP_METHOD_NOT_FOUND = -32601,
	MCP_INVALID_PARAMS = -32602,
	MCP_HEADER_MISMATCH = -32020,
	MCP_UNSUPPORTED_VERSION = -32022,
};

/* Each is empty if it was not sent. */
struct mcp_headers {
	struct slice version, method, name;
};

/* What the answer to a request must know of it. */
struct mcp_reply_to {
	/* Borrowed. NULL if it is not known. */
	const cJSON *id;
	/* The request is of a version without `initialize`. */
	bool is_stateless;
};

/* Starts zeroed. All but `json` is borrowed from that. */
struct mcp_request {
	cJSON *json;
	struct mcp_reply_to reply_to;
	const char *method;
	/* May be NULL. */
	const cJSON *params;
};

void mcp_request_free(struct mcp_request *request);
#define auto_mcp_request CLEANUP(mcp_request_free)

/* False, with the answer in `out`, if the message is at fault or is no request. */
bool mcp_read_request(struct slice body, const struct mcp_headers *headers,
		      struct mcp_request *request, struct answer *out);

/* Takes ownership of `result`. */
void mcp_answer_result(struct answer *out, struct mcp_reply_to to, cJSON *result);
void mcp_answer_fault(struct answer *out, struct mcp_reply_to to, int status, int code,
		      const char *message);

/* The versions that are spoken, newest first. */
cJSON *mcp_versions(void);
/* The version for a client that sends `initialize`. */
const char *mcp_agree_on_version(const char *asked);
cJSON *mcp_server_info(void);
