/* A job's files, on their way into a sandbox and out of it. The host opens none of them. */
#pragma once

#include "job/spec.h"
#include "worker/sandbox_connection.h"

/* The memory that these files take in a sandbox. */
uint64_t work_folder_bytes(const struct spec_files *files);
void work_folder_send(struct sandbox_connection *sandbox, const struct job_spec *spec,
		      const struct spec_files *files);

/*
 * Ends the preparation of the work folder, and learns how much memory it takes. With `snapshot`,
 * the supervisor keeps a copy, which work_folder_reset() puts back.
 */
enum sandbox_status work_folder_seal(struct sandbox_connection *sandbox, bool snapshot,
				     uint64_t *bytes);
void work_folder_reset(struct sandbox_connection *sandbox);

/* Fetches a snapshot, as opaque bytes that work_folder_import() can give to another sandbox. */
enum sandbox_status work_folder_export(struct sandbox_connection *sandbox, struct buf *snapshot);
void work_folder_import(struct sandbox_connection *sandbox, struct slice snapshot);

/* Fetches the files that match the globs. */
enum sandbox_status work_folder_collect(struct sandbox_connection *sandbox,
					const struct strv *globs, struct result_files *out);
