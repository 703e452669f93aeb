/* Archives: whatever is accepted is a sound folder, and the same one with and without content. */
#include "job/archive/archive.h"

#include <assert.h>
#include <string.h>

#include "base/relative_path.h"
#include "base/strv.h"
#include "base/utf8.h"
#include "fuzz.h"

#define MAX_BYTES (256 * KIB)

struct seen {
	bool with_content;
	struct strv folders;
	struct buf last_path;
	struct buf listing;
	uint64_t bytes;
};

static void seen_free(struct seen *seen)
{
	strv_free(&seen->folders);
	buf_free(&seen->last_path);
	buf_free(&seen->listing);
}

static int check_item(void *context, const struct archive_item *item, UNUSED struct error *err)
{
	struct seen *seen = context;
	assert(strcmp(buf_text(&seen->last_path), item->path) < 0);
	buf_truncate(&seen->last_path, 0);
	relative_path_clean(slice_of(item->path), &seen->last_path, NULL);
	assert(strcmp(buf_text(&seen->last_path), item->path) == 0);

	const char *slash = strrchr(item->path, '/');
	if (slash) {
		auto_free char *parent = strndup(item->path, (size_t)(slash - item->path));
		assert(strv_contains(&seen->folders, parent));
	}
	if (S_ISDIR(item->mode))
		strv_add(&seen->folders, item->path);
	assert(S_ISLNK(item->mode) ? item->link_target[0] != '/' : !item->link_target);
	assert(item->content.len == (seen->with_content ? item->size : 0));
	seen->bytes += item->size;
	assert(seen->bytes <= MAX_BYTES);
	buf_printf(&seen->listing, "%s %o %zu\n", item->path, item->mode, (size_t)item->size);
	return 0;
}

static int walk(struct slice bytes, struct seen *seen)
{
	struct archive_options options = { MAX_BYTES, seen->with_content };
	struct error err = { "" };
	int r = archive_walk(bytes, &options, check_item, seen, &err);
	assert(r == 0 ? seen->listing.len > 0 : r == -EINVAL || r == -E2BIG);
	assert(r == 0 || (*err.message && utf8_valid(slice_of(err.message))));
	return r;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct slice bytes = { (const char *)data, size };
	CLEANUP(seen_free) struct seen listed = { .with_content = false };
	CLEANUP(seen_free) struct seen unpacked = { .with_content = true };
	int listing_result = walk(bytes, &listed);
	assert(walk(bytes, &unpacked) == listing_result);
	assert(slice_equal(buf_slice(&listed.listing), buf_slice(&unpacked.listing)));
	return 0;
}
