#include "worker/work_folder.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/relative_path.h"
#include "base/utf8.h"

#define PAGE_BYTES 4096
/* Room in an archive for names, beside the content that fits in the work folder. */
#define ARCHIVE_NAMES_BYTES (4 * MIB)

uint64_t files_bytes(const struct job_request *request)
{
	uint64_t total = 0;
	for (size_t i = 0; i < request->file_count; i++)
		total += roundup(request->files[i].content.len, PAGE_BYTES);
	return total;
}

void files_queue(struct link *link, const struct job_request *request)
{
	for (size_t i = 0; i < request->file_count; i++) {
		const struct job_file *file = &request->files[i];
		struct slice content = buf_slice(&file->content);
		/* A request cannot name a mode, and a script is of little use without this one. */
		uint64_t mode = S_IFREG | (slice_starts_with(content, "#!") ? 0755 : 0644);
		frame_add_entry(&link->out, &(struct frame_entry){ .mode = mode,
								   .path = slice_of(file->path) });
		frame_add_chunks(&link->out, FRAME_DATA, content);
	}
}

/* A language may compile into /tmp, as in `cc -o /tmp/a`; its run command then names it. */
static uint64_t seal_flags(const struct link *link)
{
	return strstr(link->language->run_command, "/tmp") ? SEAL_WITH_TMP : 0;
}

static uint64_t folder_capacity(const struct link *link)
{
	return (uint64_t)link->language->tmpfs_mb * MIB * (seal_flags(link) ? 2 : 1);
}

static int expect_number(struct link *link, const struct frame *frame, enum frame_type type,
			 uint64_t *out)
{
	if (frame->type != (int)type || frame_parse_number(frame->payload, out) < 0)
		return link_violation(link, "a frame that was not asked for");
	return 0;
}

int files_seal(struct link *link, bool snapshot, uint64_t *bytes)
{
	frame_add_number(&link->out, FRAME_SEAL, seal_flags(link) | (snapshot ? SEAL_SNAPSHOT : 0));
	struct frame frame;
	int rc = link_next(link, link_deadline_ms(link, 0), &frame);
	if (rc == 0)
		rc = expect_number(link, &frame, FRAME_SEALED, bytes);
	if (rc == 0)
		*bytes = MIN(*bytes, folder_capacity(link));
	return rc;
}

int files_export(struct link *link, struct buf *archive)
{
	frame_add(&link->out, FRAME_EXPORT, SLICE(""));
	uint64_t max_bytes = folder_capacity(link) + ARCHIVE_NAMES_BYTES;
	int64_t deadline_ms = link_deadline_ms(link, max_bytes);
	auto_buf struct buf received = { 0 };
	struct frame frame;
	int rc;
	while ((rc = link_next(link, deadline_ms, &frame)) == 0 && frame.type == FRAME_ARCHIVE)
		if (frame.payload.len == 0 || !buf_add_capped(&received, frame.payload, max_bytes))
			return link_violation(link, "a work folder that is too large");
	uint64_t incomplete;
	if (rc == 0)
		rc = expect_number(link, &frame, FRAME_END, &incomplete);
	if (rc == 0) {
		buf_free(archive);
		*archive = received;
		received = (struct buf){ 0 };
	}
	return rc;
}

void files_queue_reset(struct link *link)
{
	frame_add_number(&link->out, FRAME_RESET, seal_flags(link));
}

void files_queue_archive(struct link *link, struct slice archive)
{
	frame_add_chunks(&link->out, FRAME_ARCHIVE, archive);
	files_queue_reset(link);
}

struct collection {
	struct job_result *result;
	size_t entries, bytes;
	struct buf *content; /* of the file that was begun last; NULL if that is left out */
};

/* A program may well name a file in a way that a result cannot hold. */
static bool is_returnable(const struct job_result *result, struct slice name, struct buf *path)
{
	if (!utf8_valid(name) || relative_path_clean(name, path, NULL) < 0)
		return false;
	for (size_t i = 0; i < result->file_count; i++)
		if (strcmp(result->files[i].path, buf_text(path)) == 0)
			return false;
	return true;
}

static bool take_entry(struct collection *collection, struct slice payload)
{
	struct job_result *result = collection->result;
	struct frame_entry entry;
	if (frame_parse_entry(payload, &entry) < 0 || ++collection->entries > RESULT_MAX_FILES)
		return false;
	auto_buf struct buf path = { 0 };
	collection->content = NULL;
	if (!is_returnable(result, entry.path, &path)) {
		result->files_truncated = true;
		return true;
	}
	result->files =
		xreallocarray(result->files, result->file_count + 1, sizeof(*result->files));
	struct job_file *file = &result->files[result->file_count++];
	*file = (struct job_file){ .path = buf_take(&path) };
	collection->content = &file->content;
	return true;
}

static bool take_data(struct collection *collection, struct slice payload)
{
	collection->bytes += payload.len;
	if (payload.len == 0 || collection->bytes > RESULT_MAX_FILES_BYTES)
		return false;
	if (collection->content)
		buf_add_slice(collection->content, payload);
	return true;
}

static void drop_last_file(struct job_result *result)
{
	struct job_file *file = &result->files[--result->file_count];
	free(file->path);
	buf_free(&file->content);
}

int files_collect(struct link *link, const struct job_request *request, struct job_result *result)
{
	frame_add_collect(&link->out,
			  &(struct frame_collect){ RESULT_MAX_FILES, RESULT_MAX_FILES_BYTES,
						   request->output_files });
	int64_t deadline_ms = link_deadline_ms(link, RESULT_MAX_FILES_BYTES);
	struct collection collection = { result };
	struct frame frame;
	int rc;
	while ((rc = link_next(link, deadline_ms, &frame)) == 0 &&
	       (frame.type == FRAME_ENTRY || frame.type == FRAME_DATA)) {
		bool taken = frame.type == FRAME_ENTRY ? take_entry(&collection, frame.payload)
						       : take_data(&collection, frame.payload);
		if (!taken) {
			rc = link_violation(link, "files that are malformed or past the limits");
			break;
		}
	}
	uint64_t incomplete = 0;
	if (rc == 0)
		rc = expect_number(link, &frame, FRAME_END, &incomplete);
	if (rc < 0 && collection.content)
		drop_last_file(result);
	result->files_truncated |= rc < 0 || incomplete != 0;
	return rc;
}
