/* A job's files, on their way into a sandbox and out of it. The host opens none of them. */
#pragma once

#include "worker/sandbox_connection.h"

/* The memory that the request's files take in a sandbox. */
uint64_t files_bytes(const struct job_request *request);
void files_queue(struct link *link, const struct job_request *request);

/*
 * Ends the preparation of the work folder, and learns how much memory it takes. With `snapshot`,
 * the supervisor keeps a copy to put back before each test.
 */
int files_seal(struct link *link, bool snapshot, uint64_t *bytes);
void files_queue_reset(struct link *link);
/* The work folder, as opaque bytes that only files_queue_archive() has a use for. */
int files_export(struct link *link, struct buf *archive);
void files_queue_archive(struct link *link, struct slice archive);

/* Adds the files that match the request's globs to the result. */
int files_collect(struct link *link, const struct job_request *request, struct job_result *result);
