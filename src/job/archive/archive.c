#include "job/archive/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/amount.h"
#include "base/relative_path.h"
#include "base/utf8.h"
#include "job/archive/archive_gzip.h"
#include "job/archive/archive_names.h"
#include "job/archive/archive_tree.h"

/* Entries that are left out or replaced count here. macOS adds one or two for each item. */
#define MAX_ENTRIES (4 * ARCHIVE_MAX_ITEMS)
/* A tar's headers and padding, with room for a pax header on every entry. */
#define MAX_TAR_OVERHEAD_BYTES ((uint64_t)MAX_ENTRIES * 2 * KIB)
/* Keeps sums of sizes from overflowing. */
#define MAX_LIMIT_BYTES (UINT64_MAX / 8)

struct unpacker {
	struct archive_options options;
	struct archive *archive;
	struct archive_tree *tree;
	size_t entry_count;
	uint64_t kept_bytes;
	uint64_t left_out_bytes;
	/* Where the last entry's data ended, in the archive. */
	int64_t position;

	struct gzip_reader gzip;
	/* A block that was read to tell the format, and that libarchive has not had yet. */
	struct slice first_block;
	/* A zip is read from its end, so a gzipped one is unpacked whole first. */
	struct buf gunzipped_zip;
	/* libarchive passes on only that a read failed; these say why. */
	int gzip_result;
	struct error gzip_error;
};

static void unpacker_free(struct unpacker *unpacker)
{
	archive_read_free(unpacker->archive);
	gzip_reader_free(&unpacker->gzip);
	buf_free(&unpacker->gunzipped_zip);
}

static int read_failure(const struct unpacker *unpacker, struct error *err)
{
	if (unpacker->gzip_result < 0)
		return error_set(err, unpacker->gzip_result, "%s", unpacker->gzip_error.message);
	struct slice reason = slice_trim(slice_of(archive_error_string(unpacker->archive)));
	return error_set(err, EINVAL, "the archive is damaged: %s",
			 reason.len ? utf8_excerpt(reason).text : "it cannot be read");
}

static la_ssize_t read_gzip_block(UNUSED struct archive *archive, void *context, const void **data)
{
	struct unpacker *unpacker = context;
	struct slice block = unpacker->first_block;
	unpacker->first_block = (struct slice){ 0 };
	if (!block.len && unpacker->gzip_result == 0)
		unpacker->gzip_result = gzip_read(&unpacker->gzip, &block, &unpacker->gzip_error);
	*data = block.data;
	return unpacker->gzip_result < 0 ? ARCHIVE_FATAL : (la_ssize_t)block.len;
}

/* Reads to the end, where the checksum is. `out` may be NULL. */
static int read_rest_of_gzip(struct unpacker *unpacker, struct buf *out, struct error *err)
{
	const void *data = NULL;
	la_ssize_t len = 0;
	while ((len = read_gzip_block(NULL, unpacker, &data)) > 0)
		if (out)
			buf_add(out, data, (size_t)len);
	return len < 0 ? read_failure(unpacker, err) : 0;
}

static int open_archive(struct unpacker *unpacker, struct slice bytes, struct error *err)
{
	bool streamed = gzip_has_signature(bytes);
	if (streamed) {
		unpacker->gzip.rest = bytes;
		unpacker->gzip.bytes_left =
			2 * unpacker->options.max_bytes + MAX_TAR_OVERHEAD_BYTES;
		int r = gzip_read(&unpacker->gzip, &unpacker->first_block, err);
		if (r < 0)
			return r;
		bytes = unpacker->first_block;
	}
	/* The second is a zip's closing record with nothing before it. */
	if (!bytes.len || slice_starts_with(bytes, "PK\5\6"))
		return error_set(err, EINVAL, "the archive is empty: it holds no file");
	bool is_zip = slice_starts_with(bytes, "PK\3\4");
	if (streamed && is_zip) {
		int r = read_rest_of_gzip(unpacker, &unpacker->gunzipped_zip, err);
		if (r < 0)
			return r;
		bytes = buf_slice(&unpacker->gunzipped_zip);
		streamed = false;
	}

	struct archive *archive = unpacker->archive = archive_read_new();
	/*
	 * Only a zip's closing directory has the modes, so the reader that goes without is not
	 * used.
	 */
	if (!archive || archive_read_support_format_tar(archive) != ARCHIVE_OK ||
	    archive_read_support_format_zip_seekable(archive) != ARCHIVE_OK)
		return error_set(err, ENOMEM, "libarchive could not start");
	int status = streamed ? archive_read_open(archive, unpacker, NULL, read_gzip_block, NULL)
			      : archive_read_open_memory(archive, bytes.data, bytes.len);
	if (status == ARCHIVE_OK)
		return 0;
	if (is_zip)
		return error_set(err, EINVAL, "the archive is damaged: the zip's end is missing");
	return error_set(err, EINVAL, "the archive is not a zip or a tar, gzipped or not");
}

static bool reads_zip(const struct unpacker *unpacker)
{
	return (archive_format(unpacker->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
}

static int check_encoding(const struct unpacker *unpacker, struct archive_entry *entry,
			  struct error *err)
{
	if (archive_entry_is_encrypted(entry))
		return error_set(err, EINVAL, "it is encrypted; make the zip without a password");
	/* With other methods, such as LZMA, the entry decides how much memory its decoder takes. */
	const char *format = archive_format_name(unpacker->archive);
	if (reads_zip(unpacker) && !strstr(format, "(deflation)") &&
	    !strstr(format, "(uncompressed)"))
		return error_set(err, EINVAL,
				 "it is compressed as %s; make the zip with the usual deflate",
				 format);
	/* Entries that share their bytes could have the same bytes decoded thousands of times. */
	if (archive_filter_bytes(unpacker->archive, 0) <= unpacker->position)
		return error_set(err, EINVAL, "the archive is damaged: two entries overlap");
	return 0;
}

static int count_bytes(const struct unpacker *unpacker, uint64_t *total, uint64_t size,
		       struct error *err)
{
	uint64_t limit = unpacker->options.max_bytes;
	if (size > limit - *total)
		return error_set(err, E2BIG, "the archive unpacks to more than %" PRIu64 " bytes",
				 limit);
	*total += size;
	return 0;
}

static int count_file(struct unpacker *unpacker, uint64_t size, struct error *err)
{
	return count_bytes(unpacker, &unpacker->kept_bytes, roundup(size, PAGE_BYTES), err);
}

/* Decodes the entry's data, which must have the size that was counted. `out` may be NULL. */
static int read_data(struct unpacker *unpacker, uint64_t size, struct buf *out, struct error *err)
{
	char block[16 * KIB];
	uint64_t total = 0;
	la_ssize_t len = 0;
	while (total <= size &&
	       (len = archive_read_data(unpacker->archive, block, sizeof(block))) > 0) {
		total += (uint64_t)len;
		if (out)
			buf_add(out, block, (size_t)len);
	}
	if (len < 0)
		return read_failure(unpacker, err);
	if (total != size)
		return error_set(err, EINVAL,
				 "the archive is damaged: the data is not the %" PRIu64
				 " bytes that its header says",
				 size);
	return 0;
}

static int drop_data(struct unpacker *unpacker, uint64_t size, struct error *err)
{
	int r = count_bytes(unpacker, &unpacker->left_out_bytes, size, err);
	return r < 0 ? r : read_data(unpacker, size, NULL, err);
}

static int copy_hard_link(struct unpacker *unpacker, const char *target, struct archive_node *node,
			  struct error *err)
{
	auto_buf struct buf path = { 0 };
	const struct archive_node *original = NULL;
	if (relative_path_clean(slice_of(target), &path, NULL) == 0)
		original = archive_tree_find(unpacker->tree, buf_slice(&path));
	if (!original || S_ISDIR(original->mode))
		return error_set(
			err, EINVAL,
			"it is a hard link to \"%s\", which is no earlier file of the archive",
			utf8_excerpt(slice_of(target)).text);
	int r = count_file(unpacker, original->size, err);
	if (r < 0)
		return r;
	node->mode = original->mode;
	node->size = original->size;
	buf_add_slice(&node->content, buf_slice(&original->content));
	return 0;
}

static int read_link(struct archive_entry *entry, struct archive_node *node, struct error *err)
{
	struct slice target = slice_of(archive_entry_symlink(entry));
	if (!target.len || target.len > RELATIVE_PATH_MAX_BYTES || !utf8_valid(target))
		return error_set(err, EINVAL, "a link's target must be 1 to %d bytes of UTF-8",
				 RELATIVE_PATH_MAX_BYTES);
	node->mode = S_IFLNK | 0777;
	buf_add_slice(&node->content, target);
	return 0;
}

/* Fills the node but for its path, and reads the entry's data. */
static int read_node(struct unpacker *unpacker, struct archive_entry *entry, uint64_t size,
		     struct archive_node *node, struct error *err)
{
	mode_t mode = archive_entry_mode(entry);
	int r = 0;
	if (archive_entry_hardlink(entry)) {
		r = copy_hard_link(unpacker, archive_entry_hardlink(entry), node, err);
	} else if (S_ISLNK(mode)) {
		r = read_link(entry, node, err);
	} else if (S_ISDIR(mode)) {
		node->mode = S_IFDIR | 0755;
	} else if (S_ISREG(mode)) {
		node->mode = S_IFREG | (mode & 0111 ? 0755 : 0644);
		node->size = size;
		struct buf *content = unpacker->options.with_content ? &node->content : NULL;
		r = count_file(unpacker, size, err);
		return r < 0 ? r : read_data(unpacker, size, content, err);
	} else {
		r = error_set(err, EINVAL,
			      "it is a device, FIFO or socket; only files, folders and links are "
			      "unpacked");
	}
	return r < 0 ? r : drop_data(unpacker, size, err);
}

static int read_entry(struct unpacker *unpacker, struct archive_entry *entry, struct slice name,
		      struct error *err)
{
	if (++unpacker->entry_count > MAX_ENTRIES)
		return error_set(
			err, E2BIG,
			"the archive has more than %d entries, with those that are left out",
			MAX_ENTRIES);
	int r = check_encoding(unpacker, entry, err);
	if (r < 0)
		return r;
	/* libarchive does not see a folder in every name that ends in a backslash. */
	if (slice_ends_with(name, "/") && archive_entry_filetype(entry) == AE_IFREG)
		archive_entry_set_filetype(entry, AE_IFDIR);
	auto_buf struct buf path = { 0 };
	r = archive_name_clean(name, archive_entry_filetype(entry) == AE_IFDIR, &path, err);
	if (r < 0)
		return r;
	uint64_t size = MIN((uint64_t)archive_entry_size(entry), MAX_LIMIT_BYTES + 1);
	if (!path.len)
		return drop_data(unpacker, size, err);

	CLEANUP(archive_node_free) struct archive_node node = { .path = buf_take(&path) };
	r = read_node(unpacker, entry, size, &node, err);
	return r < 0 ? r : archive_tree_add(unpacker->tree, &node, err);
}

static int read_entries(struct unpacker *unpacker, struct error *err)
{
	for (;;) {
		struct archive_entry *entry = NULL;
		int status = archive_read_next_header(unpacker->archive, &entry);
		if (status == ARCHIVE_EOF)
			return read_rest_of_gzip(unpacker, NULL, err);
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			return read_failure(unpacker, err);

		auto_buf struct buf name = { 0 };
		if (reads_zip(unpacker))
			archive_name_from_zip(&name, slice_of(archive_entry_pathname(entry)));
		else
			buf_add_slice(&name, slice_of(archive_entry_pathname(entry)));
		int r = status == ARCHIVE_OK ? read_entry(unpacker, entry, buf_slice(&name), err)
					     : read_failure(unpacker, err);
		if (r < 0)
			return error_wrap(err, r, "entry \"%s\"",
					  utf8_excerpt(buf_slice(&name)).text);
		unpacker->position = archive_filter_bytes(unpacker->archive, 0);
	}
}

static int unpack(struct slice bytes, const struct archive_options *options,
		  struct archive_tree *tree, struct error *err)
{
	CLEANUP(unpacker_free) struct unpacker unpacker = { .options = *options, .tree = tree };
	unpacker.options.max_bytes = MIN(options->max_bytes, MAX_LIMIT_BYTES);
	int r = open_archive(&unpacker, bytes, err);
	if (r == 0)
		r = read_entries(&unpacker, err);
	return r < 0 ? r : archive_tree_finish(tree, options->keep_top_folder, err);
}

int archive_walk(struct slice bytes, const struct archive_options *options, archive_visit_fn *visit,
		 void *context, struct error *err)
{
	CLEANUP(archive_tree_free) struct archive_tree tree = { 0 };
	struct utf8_locale locale = utf8_locale_enter();
	int r = unpack(bytes, options, &tree, err);
	utf8_locale_leave(locale);
	for (size_t i = 0; r >= 0 && i < tree.count; i++) {
		struct archive_node *node = tree.nodes[i];
		struct archive_item item = {
			.path = node->path,
			.mode = node->mode,
			.link_target = S_ISLNK(node->mode) ? node->content.data : NULL,
			.size = node->size,
			.content = S_ISREG(node->mode) ? buf_slice(&node->content) : SLICE(""),
			.stripped_folder = tree.stripped_folder,
		};
		r = visit(context, &item, err);
		buf_free(&node->content);
	}
	return MIN(r, 0);
}
