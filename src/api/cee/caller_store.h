/* The caller's own blobs and problems, for reading a body that names them. */
#pragma once

#include "api/request_rules.h"
#include "http/exchange.h"
#include "store/blobs/outcome.h"
#include "store/blobs/problems.h"
#include "store/queue/accept.h"

/* Must not move in memory while it is open. */
struct caller_store {
	/* Read the body against these. */
	struct request_rules rules;
	struct request_store store;

	struct exchange *exchange;
	/* Why a function of `store` failed: it needs this turn, was refused, or got this errno. */
	enum turn_need needs_turn;
	struct storing_outcome outcome;
	int failure;
	/* When it first wrote a blob, or 0. */
	int64_t writing_since_ms;
	/* The last one that was read, since the jobs of a batch mostly share theirs. */
	char *problem_name;
	struct stored_problem problem;
};

void caller_store_open(struct caller_store *caller, struct exchange *exchange);
void caller_store_close(struct caller_store *caller);
#define auto_caller_store CLEANUP(caller_store_close)
/* Forgets what one body has named, and why it failed, so that another can be read. */
void caller_store_next_body(struct caller_store *caller);

/* For the request that has just been read, with the blobs and the problem that it names. */
struct submission caller_store_submission(struct caller_store *caller, const struct job_spec *spec,
					  struct slice request, const struct strv *warnings);

/* Answers for a body that could not be read, or asks for the turn that reading it needs. */
void caller_store_fail(const struct caller_store *caller, int code, const struct error *err);
