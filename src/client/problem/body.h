/* A package in the API's terms: the body of PUT /problems/NAME, and its submissions' requests. */
#pragma once

#include "client/problem/server.h"
#include "package/package.h"

/* A file up to this size goes into the problem itself, where a blob's name would take as much. */
#define BODY_INLINE_BYTES 80

struct body_options {
	/* 0 leaves each language its default. */
	double time_limit_seconds;
	/* Results show nothing of the tests, and a submission brings nothing but its files. */
	bool hidden;
	/* Also those whose result can no longer change the verdict or the score. */
	bool runs_every_test;
};

/* The server's entry for the program's language, or NULL if no worker can run it. */
const cJSON *body_language(const struct server *server, const struct package_program *program);

/* Fails if the server cannot give what the package asks for. */
int body_check(const struct server *server, const struct package *package, struct error *err);

/* Stores the problem, whose blobs are uploaded. `answer` may hold warnings. */
int body_store(struct server *server, const struct package *package, const char *name,
	       const struct body_options *options, cJSON **answer, struct error *err);

int body_of_submission(const struct server *server, const struct package *package,
		       const struct package_program *program, const char *problem, cJSON **out,
		       struct error *err);
