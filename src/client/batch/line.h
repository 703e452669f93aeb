/* One line of the input, on its way to a line of the output. */
#pragma once

#include <sys/queue.h>

#include "base/json.h"
#include "job/id.h"

enum line_state {
	/* `text` is its request. */
	LINE_UNSENT,
	/* The server has its job, which was not seen to have ended. */
	LINE_SENT,
	/* Its job has ended, but there was no room to keep the result. It is fetched again. */
	LINE_ENDED,
	/* `text` is its line of the output. */
	LINE_READY,
	LINE_STATE_COUNT
};

/* Starts zeroed, but for its number. */
struct batch_line {
	int64_t number;
	enum line_state state;
	struct buf text;
	/* As it was written, since parsing would round a long number. NULL if there is none. */
	char *label;
	char id[JOB_ID_SIZE];
	/* Since when, in seconds from 1970, the server may have had its job without our knowing. */
	int64_t unanswered_since;
	STAILQ_ENTRY(batch_line) in_window;
};

void batch_line_free(struct batch_line **line);

/*
 * Leaves the line as LINE_UNSENT, with an idempotency key made of `run_id` and its number. A blank
 * line, and one that is no JSON object, is LINE_READY at once.
 */
void batch_line_parse(struct batch_line *line, struct slice text, const char *run_id);

/* Both make it LINE_READY. `outcome` is a result, or an error of the API's. */
void batch_line_finish(struct batch_line *line, const cJSON *outcome);
void batch_line_fail(struct batch_line *line, const char *code, const char *message);
