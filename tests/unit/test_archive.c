/* What an archive unpacks to, and each way in which one is refused. */
#include "archive_builder.h"
#include "base/alloc.h"
#include "base/strv.h"

#define MAX_BYTES (64 * KIB)
#define TAR(...) make_tar(MEMBERS(__VA_ARGS__))
#define ZIP(...) make_zip(MEMBERS(__VA_ARGS__))
#define FOLDER(name) { name, NULL, S_IFDIR | 0700 }
#define LINK(name, target) { name, target, S_IFLNK | 0777 }
#define HARD_LINK(name, target) { name, target, .hard_link = true }
#define ZEROS(name, count) { name, .zero_bytes = (count) }

struct listing {
	/* Such as "src/ src/a.c:3 run*:2 link->run", with the size of each file. */
	struct buf items;
	/* The bytes of all files, joined. */
	struct buf contents;
};

static void listing_free(struct listing *listing)
{
	buf_free(&listing->items);
	buf_free(&listing->contents);
}
#define auto_listing CLEANUP(listing_free)

static int list_item(void *context, const struct archive_item *item, UNUSED struct error *err)
{
	struct listing *listing = context;
	struct buf *out = &listing->items;
	if (!out->len && item->stripped_folder)
		buf_printf(out, "(%s)", item->stripped_folder);
	buf_printf(out, "%s%s", out->len ? " " : "", item->path);
	if (item->mode == (S_IFDIR | 0755))
		buf_add_byte(out, '/');
	else if (item->mode == (S_IFLNK | 0777))
		buf_printf(out, "->%s", item->link_target);
	else if (item->mode == (S_IFREG | 0755) || item->mode == (S_IFREG | 0644))
		buf_printf(out, "%s:%zu", item->mode & 0100 ? "*" : "", (size_t)item->size);
	else
		fail_msg("%s has the mode %o", item->path, item->mode);
	buf_add_slice(&listing->contents, item->content);
	return 0;
}

/* Walks with and without content, which must agree. Frees `archive`. */
static int walk(struct buf archive, struct listing *listing, struct error *err)
{
	auto_listing struct listing checked = { 0 };
	struct archive_options options = { .max_bytes = MAX_BYTES };
	int r = archive_walk(buf_slice(&archive), &options, list_item, &checked, err);
	options.with_content = true;
	assert_int_equal(archive_walk(buf_slice(&archive), &options, list_item, listing, NULL), r);
	assert_string_equal(buf_text(&checked.items), buf_text(&listing->items));
	assert_int_equal(checked.contents.len, 0);
	buf_free(&archive);
	return r;
}

/* `items` may be NULL, for any. */
static void assert_unpacks(struct buf archive, const char *items, const char *contents)
{
	auto_listing struct listing listing = { 0 };
	struct error err;
	if (walk(archive, &listing, &err) < 0)
		fail_msg("refused: %s", err.message);
	if (items)
		assert_string_equal(buf_text(&listing.items), items);
	assert_string_equal(buf_text(&listing.contents), contents);
}

static void assert_refused(struct buf archive, int code, const char *message)
{
	auto_listing struct listing listing = { 0 };
	struct error err = { "no error" };
	int r = walk(archive, &listing, &err);
	assert_mentions(err.message, message);
	assert_int_equal(r, -code);
	assert_int_equal(listing.items.len, 0);
}

TEST(every_format_gives_the_same_items)
{
	static const struct member members[] = {
		{ "src/lib/a.c", "int", S_IFREG | 0600 },
		{ "run", "#!", S_IFREG | 04700 },
		FOLDER("empty/"),
		LINK("src/go", "../run"),
		{ "nothing", "", S_IFREG | 0444 },
	};
	const char *items = "empty/ nothing:0 run*:2 src/ src/go->../run src/lib/ src/lib/a.c:3";
	assert_unpacks(make_tar(members, ARRAY_SIZE(members)), items, "#!int");
	assert_unpacks(make_zip(members, ARRAY_SIZE(members)), items, "#!int");
	assert_unpacks(gzipped(make_tar(members, ARRAY_SIZE(members))), items, "#!int");
	assert_unpacks(gzipped(make_zip(members, ARRAY_SIZE(members))), items, "#!int");
}

TEST(a_gzip_may_have_several_members_and_padding)
{
	auto_buf struct buf tar = TAR({ "a", "1" }, { "b", "2" });
	struct buf gzip = { 0 };
	add_gzip(&gzip, slice_at(buf_slice(&tar), 0, 100));
	add_gzip(&gzip, slice_at(buf_slice(&tar), 100, tar.len));
	buf_add(&gzip, "\0\0\0", 3);
	assert_unpacks(gzip, "a:1 b:1", "12");
}

TEST(a_zip_from_windows_works)
{
	assert_unpacks(ZIP({ "a\\" }, { "a\\caf\x82\\" }, { "a\\caf\x82\\\xFB\xFE.py", "1" },
			   { "b\\żółć.py", "2", .flags = ZIP_UTF8 }, { "ünflagged", "3" }),
		       "a/ a/café/ a/café/√■.py:1 b/ b/żółć.py:1 ünflagged:1", "123");
}

TEST(what_macos_adds_is_left_out)
{
	assert_unpacks(ZIP({ "app/" }, { "app/main.py", "1" }, { "app/.DS_Store", "x" },
			   { "app/Icon\r" }, { "__MACOSX/" }, { "__MACOSX/app/._main.py", "x" }),
		       "(app) main.py:1", "1");
	assert_unpacks(TAR({ "./._.", "x" }, FOLDER("./"), { "./._a", "x" }, { "./a", "1" },
			   { "./.env", "2" }),
		       ".env:1 a:1", "21");
}

TEST(a_sole_top_folder_is_stripped_unless_it_is_to_be_kept)
{
	assert_unpacks(ZIP({ "repo-main/src/a", "1" }), "(repo-main) src/ src/a:1", "1");
	assert_unpacks(ZIP({ "src/a", "1" }, { "src.txt", "2" }), "src/ src.txt:1 src/a:1", "21");
	assert_unpacks(ZIP({ "a", "1" }), "a:1", "1");

	auto_buf struct buf zip = ZIP({ "src/main.py", "1" });
	auto_listing struct listing listing = { 0 };
	struct archive_options options = { .max_bytes = UINT64_MAX, .keep_top_folder = true };
	assert_int_equal(archive_walk(buf_slice(&zip), &options, list_item, &listing, NULL), 0);
	assert_string_equal(buf_text(&listing.items), "src/ src/main.py:1");
}

TEST(a_path_must_stay_in_the_folder)
{
	assert_refused(TAR({ "a/../../b" }), EINVAL, "entry \"a/../../b\": the path climbs out");
	assert_refused(TAR(FOLDER("../")), EINVAL, "climbs out");
	assert_refused(ZIP({ "..\\b" }), EINVAL, "climbs out");
	assert_refused(TAR({ "/b" }), EINVAL, "entry \"/b\": the path is absolute");
	assert_refused(TAR(FOLDER("/")), EINVAL, "absolute");
	assert_refused(ZIP({ "C:\\b" }), EINVAL, "absolute");
	assert_refused(TAR({ "a\x1B" }), EINVAL, "entry \"a\\x1b\": the path holds a control");
	assert_refused(TAR({ "caf\xE9" }), EINVAL, "not UTF-8");
	auto_free char *long_name = xasprintf("%0256d", 0);
	assert_refused(TAR({ long_name }), E2BIG, "256 bytes");
}

TEST(a_link_must_stay_in_the_folder)
{
	assert_unpacks(TAR(LINK("a", "d/e/../../b"), LINK("d/up", ".."), LINK("f", "d/up/d/up")),
		       "a->d/e/../../b d/ d/up->.. f->d/up/d/up", "");
	assert_refused(TAR(LINK("a", "..")), EINVAL, "entry \"a\": the link to \"..\" leads out");
	assert_refused(ZIP(LINK("a", "/tmp")), EINVAL, "leads out");
	assert_refused(TAR(LINK("a", "missing/../..")), EINVAL, "leads out");
	assert_refused(TAR(LINK("a", "d/up/.."), LINK("d/up", "..")), EINVAL, "\"a\": the link");
	assert_refused(TAR(LINK("top/a", "../top/b")), EINVAL, "leads out");
	assert_refused(TAR(LINK("d/up", ".."), HARD_LINK("up", "d/up")), EINVAL, "leads out");
	assert_refused(TAR(LINK("a", "b"), LINK("b", "a")), EINVAL, "loop");
	assert_refused(ZIP(LINK("a", "")), EINVAL, "a link's target");
}

TEST(nothing_is_below_a_link_or_a_file)
{
	assert_refused(TAR(LINK("a", "."), { "a/b/c" }), EINVAL,
		       "entry \"a/b/c\": it is below \"a\", which is a link");
	assert_refused(TAR({ "a" }, { "a/b" }), EINVAL, "which is a file");
	assert_refused(TAR({ "a/b" }, LINK("a", ".")), EINVAL, "both a folder and a link");
	assert_refused(TAR({ "a" }, FOLDER("a")), EINVAL, "both a folder and a file");
}

TEST(the_last_of_a_path_wins_and_a_hard_link_is_a_copy)
{
	assert_unpacks(TAR({ "a", "old", S_IFREG | 0755 }, HARD_LINK("b", "./a"), { "a", "newer" },
			   HARD_LINK("a", "a")),
		       "a:5 b*:3", "newerold");
	assert_refused(TAR(HARD_LINK("a", "../b")), EINVAL, "hard link to \"../b\"");
	assert_refused(TAR(HARD_LINK("a", "b"), { "b" }), EINVAL, "no earlier file");
}

TEST(special_and_unreadable_entries_are_refused)
{
	assert_refused(TAR({ "p", NULL, S_IFIFO }), EINVAL, "entry \"p\": it is a device, FIFO");
	assert_refused(TAR({ "c", NULL, S_IFCHR }), EINVAL, "device");
	assert_refused(ZIP({ "b", NULL, S_IFBLK }), EINVAL, "device");
	assert_refused(ZIP({ "a", "0123456789abc", .flags = ZIP_ENCRYPTED }), EINVAL,
		       "entry \"a\": it is encrypted");
	assert_refused(ZIP({ "a", "1", .method = 14 }), EINVAL, "lzma");
}

TEST(an_empty_or_unknown_archive_is_refused)
{
	assert_refused((struct buf){ 0 }, EINVAL, "empty");
	assert_refused(gzipped((struct buf){ 0 }), EINVAL, "empty");
	assert_refused(make_zip(&(struct member){ 0 }, 0), EINVAL, "empty");
	assert_refused(make_tar(&(struct member){ 0 }, 0), EINVAL, "empty");
	assert_refused(ZIP({ "a/" }, { ".DS_Store", "x" }), EINVAL, "empty");
	struct buf text = { 0 };
	buf_add_text(&text, "print(1)\n");
	assert_refused(text, EINVAL, "not a zip or a tar");
	assert_refused(gzipped(gzipped(TAR({ "a" }))), EINVAL, "not a zip or a tar");
}

static struct buf with_byte_changed(struct buf archive, ptrdiff_t at)
{
	archive.data[at < 0 ? (ptrdiff_t)archive.len + at : at] ^= 1;
	return archive;
}

static struct buf cut_to(struct buf archive, size_t len)
{
	buf_truncate(&archive, len);
	return archive;
}

TEST(damage_is_found_without_the_content_too)
{
	assert_refused(with_byte_changed(ZIP({ "a", "text" }), ZIP_LOCAL_HEADER_BYTES + 1), EINVAL,
		       "entry \"a\": the archive is damaged");
	assert_refused(ZIP({ "a", "text", .claimed_size = 2 }), EINVAL, "damaged");
	assert_refused(ZIP({ "a", "text", .claimed_size = 9 }), EINVAL, "damaged");
	assert_refused(cut_to(ZIP({ "a", "text" }), 60), EINVAL, "the zip's end is missing");
	assert_refused(cut_to(TAR(ZEROS("a", 2000)), 1024), EINVAL, "damaged");
	assert_refused(with_byte_changed(TAR({ "a" }, { "b" }), 512), EINVAL, "damaged");
	assert_refused(cut_to(gzipped(TAR({ "a" })), 40), EINVAL, "ends too early");
	/* The checksum, in a later block than the tar's end. */
	auto_buf struct buf padded = TAR({ "a" });
	buf_printf(&padded, "%200000s", "");
	struct buf gzip = { 0 };
	add_gzip(&gzip, buf_slice(&padded));
	assert_refused(with_byte_changed(gzip, -8), EINVAL, "gzip data is damaged");
}

TEST(entries_that_share_their_bytes_are_refused)
{
	/* The first entry grows, in both of its headers, to take in all of the second. */
	struct buf zip = ZIP({ "a" }, { "b" });
	const size_t entry_bytes = ZIP_LOCAL_HEADER_BYTES + 1;
	auto_buf struct buf fields = { 0 };
	add_little_endian(&fields, crc32(0, (Bytef *)zip.data + entry_bytes, entry_bytes), 4);
	add_little_endian(&fields, entry_bytes, 4);
	add_little_endian(&fields, entry_bytes, 4);
	memcpy(zip.data + 14, fields.data, fields.len);
	memcpy(zip.data + 2 * entry_bytes + 16, fields.data, fields.len);
	assert_refused(zip, EINVAL, "overlap");
}

TEST(bytes_are_counted_in_pages_up_to_the_limit)
{
	assert_unpacks(TAR(ZEROS("a", 60 * KIB), ZEROS("b", 1)), "a:61440 b:1", "");
	assert_refused(TAR(ZEROS("a", 60 * KIB + 1), ZEROS("b", 1)), E2BIG,
		       "entry \"b\": the archive unpacks to more than 65536 bytes");
	assert_refused(TAR(ZEROS("a", 40 * KIB), HARD_LINK("b", "a")), E2BIG, "more than");
	assert_refused(TAR(ZEROS("a", 40 * KIB), ZEROS("a", 40 * KIB)), E2BIG, "more than");
	assert_refused(TAR({ "a" }, ZEROS("._a", MAX_BYTES + 1)), E2BIG, "entry \"._a\"");
	/* Refused by its header alone: the data is not even there. */
	assert_refused(ZIP({ "a", "1", .claimed_size = 4000 * MIB }), E2BIG, "more than");
}

TEST(gzip_data_past_the_tar_is_bounded)
{
	struct buf bomb = gzipped(TAR({ "a" }));
	auto_buf struct buf member = gzipped(TAR(ZEROS("z", MIB)));
	for (int i = 0; i < 40; i++)
		buf_add_slice(&bomb, buf_slice(&member));
	assert_refused(bomb, E2BIG, "far more than the limit");
}

/* Empty files, each named by its number between `before` and `after`. */
static struct buf numbered_files(const char *before, const char *after, size_t count)
{
	auto_strv struct strv names = { 0 };
	auto_free struct member *members = xcalloc(count, sizeof(*members));
	for (size_t i = 0; i < count; i++) {
		strv_push(&names, xasprintf("%s%zu%s", before, i, after));
		members[i].name = names.items[i];
	}
	return make_zip(members, count);
}

TEST(items_are_counted_with_their_folders)
{
	assert_unpacks(numbered_files("", "", 4096), NULL, "");
	assert_unpacks(numbered_files("top/", "", 4096), NULL, "");
	assert_unpacks(numbered_files("", "/a", 2048), NULL, "");
	assert_refused(numbered_files("", "", 4097), E2BIG, "more than 4096 files and folders");
	assert_refused(numbered_files("", "/a", 2049), E2BIG, "more than 4096");
	assert_refused(numbered_files("._", "", 16385), E2BIG, "more than 16384 entries");
}

static int refuse_item(void *calls, const struct archive_item *item, struct error *err)
{
	++*(int *)calls;
	return error_set(err, ENOSPC, "no room for %s", item->path);
}

TEST(the_visitor_can_end_the_walk)
{
	auto_buf struct buf tar = TAR({ "a" }, { "b" });
	struct archive_options options = { .max_bytes = MAX_BYTES };
	struct error err;
	int calls = 0;
	assert_int_equal(archive_walk(buf_slice(&tar), &options, refuse_item, &calls, &err),
			 -ENOSPC);
	assert_int_equal(calls, 1);
	assert_string_equal(err.message, "no room for a");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_format_gives_the_same_items),
		cmocka_unit_test(a_gzip_may_have_several_members_and_padding),
		cmocka_unit_test(a_zip_from_windows_works),
		cmocka_unit_test(what_macos_adds_is_left_out),
		cmocka_unit_test(a_sole_top_folder_is_stripped_unless_it_is_to_be_kept),
		cmocka_unit_test(a_path_must_stay_in_the_folder),
		cmocka_unit_test(a_link_must_stay_in_the_folder),
		cmocka_unit_test(nothing_is_below_a_link_or_a_file),
		cmocka_unit_test(the_last_of_a_path_wins_and_a_hard_link_is_a_copy),
		cmocka_unit_test(special_and_unreadable_entries_are_refused),
		cmocka_unit_test(an_empty_or_unknown_archive_is_refused),
		cmocka_unit_test(damage_is_found_without_the_content_too),
		cmocka_unit_test(entries_that_share_their_bytes_are_refused),
		cmocka_unit_test(bytes_are_counted_in_pages_up_to_the_limit),
		cmocka_unit_test(gzip_data_past_the_tar_is_bounded),
		cmocka_unit_test(items_are_counted_with_their_folders),
		cmocka_unit_test(the_visitor_can_end_the_walk),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
