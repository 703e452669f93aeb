/* A job's files, on their way into a sandbox and out of it. The host opens none of them. */
#pragma once

#include "worker/sandbox/byte_source.h"

/*
 * Adds the frames that unpack the job's archive; its files follow by work_folder_send(). `bytes` is
 * the memory that both take.
 */
int work_folder_pack(const struct job_spec *spec, const struct language *language,
		     struct buf *frames, uint64_t *bytes, struct error *err);
/* The most memory that any one test's own files take. */
uint64_t work_folder_test_bytes(const struct job_spec *spec);
/* Adds the job's files to the folder, or a test's own. */
enum sandbox_status work_folder_send(struct sandbox_connection *sandbox,
				     const struct job_spec *spec, const struct spec_files *files);
/*
 * Streams one file into the sandbox, in place of whatever is at `path`, and makes its folders. The
 * path is relative to the work folder, or absolute. `mode` is such as 0644. If the file does not
 * fit, the next step fails and its stderr says so. Its memory is the caller's to add to the limits.
 */
enum sandbox_status work_folder_put(struct sandbox_connection *sandbox, const char *path,
				    mode_t mode, const struct byte_source *source);
/* Deletes what matches the globs. */
void work_folder_remove(struct sandbox_connection *sandbox, const struct strv *globs);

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

/* How many more files, and bytes of them, may be returned. */
struct file_allowance {
	size_t count;
	size_t bytes;
};

/* Fetches the files that match the globs, and takes them from the allowance. */
enum sandbox_status work_folder_collect(struct sandbox_connection *sandbox,
					const struct strv *globs, struct file_allowance *allowance,
					struct result_files *out);
