#include "package/content.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/utf8.h"

#define BLOCK_BYTES (128 * KIB)
#define MAX_CONSTANT_NAME_BYTES 128

static int fault(const struct tree *tree, const struct node *file, int code, const char *why,
		 struct error *err)
{
	auto_free char *path = tree_path(tree, file);
	return error_set(err, code, "cannot read %s: %s", path, why);
}

int content_open(struct content_reader *reader, const struct tree *tree, const struct node *file,
		 struct error *err)
{
	*reader = (struct content_reader){ tree, file, .fd = -1 };
	if (file->place != PLACE_FOLDER)
		return 0;
	auto_free char *inside = tree_path(tree, file);
	auto_free char *path = xasprintf("%s/%s", tree->folder, inside);
	struct stat status;
	reader->fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (reader->fd < 0 || fstat(reader->fd, &status) < 0)
		return error_errno(err, "cannot read %s", inside);
	/* Since the walk, a folder above it may have been replaced by a link to elsewhere. */
	if (status.st_dev != file->device || status.st_ino != file->inode ||
	    (uint64_t)status.st_size != file->size)
		return fault(tree, file, ESTALE, "it has changed meanwhile", err);
	return 0;
}

ssize_t content_read(struct content_reader *reader, char *out, size_t count, struct error *err)
{
	const struct node *file = reader->file;
	ssize_t len = (ssize_t)MIN(count, file->size - reader->position);
	if (len == 0)
		return 0;
	if (file->place == PLACE_MEMORY) {
		memcpy(out, file->bytes.data + reader->position, (size_t)len);
	} else {
		int fd = file->place == PLACE_FOLDER ? reader->fd : reader->tree->unpacked_fd;
		len = pread(fd, out, (size_t)len, (off_t)(file->offset + reader->position));
	}
	if (len <= 0)
		return fault(reader->tree, file, EIO,
			     len < 0 ? strerror(errno) : "it has changed meanwhile", err);
	reader->position += (uint64_t)len;
	return len;
}

void content_close(struct content_reader *reader)
{
	close_fd(&reader->fd);
}

int content_load(const struct tree *tree, const struct node *file, size_t max_bytes,
		 struct buf *out, struct error *err)
{
	if (file->size > max_bytes) {
		auto_free char *why = xasprintf("it is larger than %zu KiB", max_bytes / KIB);
		return fault(tree, file, EFBIG, why, err);
	}
	CLEANUP(content_close) struct content_reader reader;
	int rc = content_open(&reader, tree, file, err);
	while (rc == 0 && reader.position < file->size) {
		size_t left = (size_t)(file->size - reader.position);
		ssize_t len = content_read(&reader, buf_reserve(out, left), left, err);
		if (len < 0)
			return (int)len;
		buf_commit(out, (size_t)len);
	}
	return rc;
}

/* The value of "name" or "name.variant", or NULL. */
static const char *constant(const cJSON *constants, struct slice variant)
{
	struct slice name = { 0 };
	slice_split(&variant, '.', &name);
	auto_free char *key = slice_dup(name);
	auto_free char *variant_key = slice_dup(variant.len ? variant : SLICE("value"));
	const cJSON *value = json_get(constants, key);
	if (cJSON_IsString(value))
		return strcmp(variant_key, "value") == 0 ? value->valuestring : NULL;
	return json_get_text(value, variant_key, NULL);
}

int content_load_with_constants(const struct package *package, const struct node *file,
				size_t max_bytes, struct buf *out, struct error *err)
{
	const cJSON *constants = json_get(package->metadata, "constants");
	auto_buf struct buf text = { 0 };
	int rc = content_load(&package->tree, file, max_bytes, constants ? &text : out, err);
	for (struct slice rest = buf_slice(&text); rc == 0 && rest.len > 0;) {
		struct slice after = slice_at(rest, 0, MAX_CONSTANT_NAME_BYTES);
		const char *end =
			slice_consume(&after, "{{") ? memmem(after.data, after.len, "}}", 2) : NULL;
		after.len = end ? (size_t)(end - after.data) : 0;
		const char *value = end ? constant(constants, after) : NULL;
		if (!buf_add_capped(out, value ? slice_of(value) : slice_at(rest, 0, 1), max_bytes))
			rc = fault(&package->tree, file, EFBIG, "its constants make it too large",
				   err);
		slice_skip(&rest, value ? after.len + strlen("{{}}") : 1);
	}
	return rc;
}

int content_scan(const struct tree *tree, struct node *file, struct error *err)
{
	CLEANUP(content_close) struct content_reader reader;
	int rc = content_open(&reader, tree, file, err);
	if (rc < 0)
		return rc;
	auto_free char *block = xcalloc(1, BLOCK_BYTES);
	auto_digest_stream struct digest_stream *hash = digest_stream_new();
	while (reader.position < file->size) {
		bool is_first = reader.position == 0;
		ssize_t len = content_read(&reader, block, BLOCK_BYTES, err);
		if (len < 0)
			return (int)len;
		struct slice bytes = { block, (size_t)len };
		digest_stream_add(hash, bytes);
		if (is_first && (slice_starts_with(bytes, UTF8_BOM) || utf8_is_wide(bytes)))
			file->quirks |= QUIRK_BYTE_ORDER_MARK;
		if (is_first && memmem(bytes.data, bytes.len, "\r\n", 2))
			file->quirks |= QUIRK_CRLF;
		if (reader.position == file->size && !slice_ends_with(bytes, "\n"))
			file->quirks |= QUIRK_NO_FINAL_NEWLINE;
	}
	file->digest = digest_stream_hex(hash);
	return 0;
}

void content_warn_of_quirks(struct package *package)
{
	static const struct {
		enum node_quirk quirk;
		const char *words;
	} quirks[] = {
		{ QUIRK_CRLF, "has CRLF line ends" },
		{ QUIRK_BYTE_ORDER_MARK, "starts with a byte-order mark, or is UTF-16" },
		{ QUIRK_NO_FINAL_NEWLINE, "does not end with a newline" },
	};
	for (size_t kind = 0; kind < ARRAY_SIZE(quirks); kind++) {
		const struct node *first = NULL;
		size_t count = 0;
		for (size_t i = 0; i < package->test_count; i++) {
			const struct package_test *test = &package->tests[i];
			const struct node *file = test->input->quirks & quirks[kind].quirk
							  ? test->input
							  : test->answer;
			if ((file->quirks & quirks[kind].quirk) && count++ == 0)
				first = file;
		}
		if (!first)
			continue;
		auto_free char *path = tree_path(&package->tree, first);
		package_warn(package, "%s %s (%zu of %zu tests); the bytes are used as they are",
			     path, quirks[kind].words, count, package->test_count);
	}
}
