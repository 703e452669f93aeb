#include "worker/sandbox/work_folder.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/amount.h"
#include "base/relative_path.h"
#include "job/program/program_files.h"

_Static_assert(PROGRAM_MAX_PATHS < SANDBOX_TMPFS_INODES, "an accepted job's files must fit");

static uint64_t memory_of(const struct spec_files *files)
{
	return program_files_bytes(files) + program_path_count(files) * SANDBOX_PATH_MEMORY_BYTES;
}

uint64_t work_folder_test_bytes(const struct job_spec *spec)
{
	uint64_t largest = 0;
	for (size_t i = 0; i < spec->tests.count; i++)
		largest = MAX(largest, memory_of(&spec->tests.items[i].files));
	return largest;
}

struct packing {
	struct buf *frames;
	uint64_t bytes;
};

static int pack_archive_item(void *context, const struct archive_item *item,
			     UNUSED struct error *err)
{
	struct packing *packing = context;
	/* A zip from Windows has no modes. */
	mode_t script_bits = slice_starts_with(item->content, "#!") ? 0755 : 0;
	frame_add_entry(packing->frames,
			&(struct frame_entry){ .mode = item->mode | script_bits,
					       .path = slice_of(item->path),
					       .link_target = slice_of(item->link_target) });
	frame_add_chunks(packing->frames, FRAME_DATA, item->content);
	packing->bytes += roundup(item->content.len, PAGE_BYTES) + SANDBOX_PATH_MEMORY_BYTES;
	return 0;
}

int work_folder_pack(const struct job_spec *spec, const struct language *language,
		     struct buf *frames, uint64_t *bytes, struct error *err)
{
	/* This worker's folder may be smaller than the API's, which is not the program's fault. */
	int r = program_check_fit(spec, language, err);
	if (r < 0)
		return error_wrap(err, r, "the worker cannot take the job");
	struct packing packing = { frames, memory_of(&spec->files) };
	r = spec->archive.len
		    ? program_walk_archive(spec, language, pack_archive_item, &packing, err)
		    : 0;
	if (r < 0)
		return error_wrap(err, r, "the worker cannot unpack the archive");
	*bytes = packing.bytes;
	return 0;
}

enum sandbox_status work_folder_put(struct sandbox_connection *sandbox, const char *path,
				    mode_t mode, const struct byte_source *source)
{
	frame_add_entry(&sandbox->out,
			&(struct frame_entry){ .mode = S_IFREG | mode, .path = slice_of(path) });
	return byte_source_send(sandbox, source, FRAME_DATA, byte_source_len(source));
}

static bool is_script(const struct byte_source *source)
{
	char start[2] = { 0 };
	if (source->fd <= 0)
		return slice_starts_with(source->bytes, "#!");
	return pread(source->fd, start, sizeof(start), 0) > 0 && start[0] == '#' && start[1] == '!';
}

enum sandbox_status work_folder_send(struct sandbox_connection *sandbox,
				     const struct job_spec *spec, const struct spec_files *files)
{
	enum sandbox_status status = SANDBOX_OK;
	for (size_t i = 0; i < files->count && status == SANDBOX_OK; i++) {
		auto_byte_source struct byte_source source = { 0 };
		status = byte_source_open(sandbox, spec, files->items[i].content, &source);
		/* A request cannot name a file's mode, so a script gets its execute bits here. */
		if (status == SANDBOX_OK)
			status = work_folder_put(sandbox, files->items[i].path,
						 is_script(&source) ? 0755 : 0644, &source);
	}
	return status;
}

void work_folder_remove(struct sandbox_connection *sandbox, const struct strv *globs)
{
	if (globs->count)
		frame_add_list(&sandbox->out, FRAME_REMOVE, globs);
}

static uint64_t seal_flags(const struct sandbox_connection *sandbox)
{
	return sandbox->keep_tmp ? SEAL_WITH_TMP : 0;
}

/* What the folders of a snapshot hold, with `extra_bytes` for each. */
static uint64_t folder_capacity(const struct sandbox_connection *sandbox, uint64_t extra_bytes)
{
	return ((uint64_t)sandbox->language->tmpfs_mb * MIB + extra_bytes) *
	       (sandbox->keep_tmp ? 2 : 1);
}

static enum sandbox_status expect_number(struct sandbox_connection *sandbox,
					 const struct frame *frame, enum frame_type type,
					 uint64_t *out)
{
	if (frame->type != (int)type || frame_parse_number(frame->payload, out) < 0)
		return sandbox_broke_protocol(sandbox, "a frame that was not asked for");
	return SANDBOX_OK;
}

enum sandbox_status work_folder_seal(struct sandbox_connection *sandbox, bool snapshot,
				     uint64_t *bytes)
{
	frame_add_number(&sandbox->out, FRAME_SEAL,
			 seal_flags(sandbox) | (snapshot ? SEAL_SNAPSHOT : 0));
	struct frame frame;
	int64_t deadline_ms = sandbox_deadline_ms(sandbox, 0);
	if (!sandbox->resetting)
		deadline_ms += SANDBOX_CLEARING_MS;
	enum sandbox_status status = sandbox_next_frame(sandbox, deadline_ms, &frame);
	if (status == SANDBOX_OK)
		status = expect_number(sandbox, &frame, FRAME_SEALED, bytes);
	if (status == SANDBOX_OK)
		*bytes = MIN(*bytes, folder_capacity(sandbox, SANDBOX_TMPFS_INODES *
								      SANDBOX_PATH_MEMORY_BYTES));
	return status;
}

void work_folder_reset(struct sandbox_connection *sandbox)
{
	sandbox->resetting = true;
	frame_add_number(&sandbox->out, FRAME_RESET, seal_flags(sandbox));
}

enum sandbox_status work_folder_export(struct sandbox_connection *sandbox, struct buf *snapshot)
{
	frame_add(&sandbox->out, FRAME_EXPORT, SLICE(""));
	uint64_t max_bytes = folder_capacity(sandbox, SNAPSHOT_NAMES_BYTES);
	int64_t deadline_ms = sandbox_deadline_ms(sandbox, max_bytes);
	buf_truncate(snapshot, 0);
	struct frame frame;
	enum sandbox_status status;
	while ((status = sandbox_next_frame(sandbox, deadline_ms, &frame)) == SANDBOX_OK &&
	       frame.type == FRAME_SNAPSHOT)
		if (frame.payload.len == 0 || !buf_add_capped(snapshot, frame.payload, max_bytes))
			return sandbox_broke_protocol(sandbox, "a work folder that is too large");
	uint64_t incomplete;
	return status == SANDBOX_OK ? expect_number(sandbox, &frame, FRAME_END, &incomplete)
				    : status;
}

void work_folder_import(struct sandbox_connection *sandbox, struct slice snapshot)
{
	frame_add_chunks(&sandbox->out, FRAME_SNAPSHOT, snapshot);
	frame_add_number(&sandbox->out, FRAME_RESET, seal_flags(sandbox));
}

struct collection {
	struct result_files *files;
	struct file_allowance *left;
	struct buf *content; /* of the file that was begun last; NULL if that is left out */
};

/* A program can give a file a name that a result cannot hold. */
static bool is_returnable(const struct result_files *files, struct slice name, struct buf *path)
{
	if (relative_path_clean(name, path, NULL) < 0)
		return false;
	for (size_t i = 0; i < files->count; i++)
		if (strcmp(files->items[i].path, buf_text(path)) == 0)
			return false;
	return true;
}

static bool take_entry(struct collection *collection, struct slice payload)
{
	struct frame_entry entry;
	if (frame_parse_entry(payload, &entry) < 0 || collection->left->count == 0)
		return false;
	collection->left->count--;
	auto_buf struct buf path = { 0 };
	collection->content = NULL;
	if (is_returnable(collection->files, entry.path, &path))
		collection->content =
			&result_files_add(collection->files, buf_text(&path))->content;
	else
		collection->files->truncated = true;
	return true;
}

static bool take_data(struct collection *collection, struct slice payload)
{
	if (payload.len == 0 || payload.len > collection->left->bytes)
		return false;
	collection->left->bytes -= payload.len;
	if (collection->content)
		buf_add_slice(collection->content, payload);
	return true;
}

enum sandbox_status work_folder_collect(struct sandbox_connection *sandbox,
					const struct strv *globs, struct file_allowance *allowance,
					struct result_files *out)
{
	frame_add_collect(&sandbox->out,
			  &(struct frame_collect){ allowance->count, allowance->bytes, *globs });
	int64_t deadline_ms = sandbox_deadline_ms(sandbox, allowance->bytes);
	struct collection collection = { out, allowance };
	struct frame frame;
	enum sandbox_status status;
	while ((status = sandbox_next_frame(sandbox, deadline_ms, &frame)) == SANDBOX_OK &&
	       (frame.type == FRAME_ENTRY || frame.type == FRAME_DATA)) {
		bool taken = frame.type == FRAME_ENTRY ? take_entry(&collection, frame.payload)
						       : take_data(&collection, frame.payload);
		if (!taken) {
			status = sandbox_broke_protocol(
				sandbox, "files that are malformed or past the limits");
			break;
		}
	}
	uint64_t incomplete = 0;
	if (status == SANDBOX_OK)
		status = expect_number(sandbox, &frame, FRAME_END, &incomplete);
	if (status != SANDBOX_OK && collection.content)
		result_files_drop_last(out);
	out->truncated |= status != SANDBOX_OK || incomplete != 0;
	return status;
}
