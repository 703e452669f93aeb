/* The tools run_code and list_languages. */
#pragma once

#include "api/mcp/message.h"
#include "http/exchange.h"

/* Their definitions, as an array. */
cJSON *mcp_tool_definitions(void);
/* Answers tools/call, or has it wait for its job. */
void mcp_call_tool(struct exchange *exchange, const struct mcp_request *request);

void mcp_answer_waiter(struct answer *out, const struct waiter *waiter);
/* Within a call an error is the tool's result, so that the model sees it. */
void mcp_answer_error(struct answer *out, enum api_error error, const char *message,
		      struct slice context);
