/* Globs, and walking and emptying a folder. */
#include <fcntl.h>

#include "supervisor/tree.h"
#include "unit.h"

TEST(globs)
{
	static const struct {
		const char *glob, *path;
		bool matches;
	} cases[] = {
		{ "*.png", "a.png", true },	  { "*.png", "out/a.png", false },
		{ "out/*", "out/a", true },	  { "./out//a", "out/a", true },
		{ "out", "out/a", false },	  { "**", "a/b/c", true },
		{ "**/*.png", "a.png", true },	  { "**/*.png", "a/b/c.png", true },
		{ "**/*.png", "a.png/b", false }, { "a/**/b/c", "a/b/b/c", true },
		{ "a/**", "a", false },		  { "p[0-9]?", "p1x", true },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (tree_glob_matches(cases[i].glob, cases[i].path) != cases[i].matches)
			fail_msg("%s against %s", cases[i].glob, cases[i].path);
}

static int note_path(void *paths, const struct tree_entry *entry)
{
	buf_printf(paths, "%s ", entry->path);
	return 0;
}

static void assert_holds(const char *folder, const char *expected)
{
	auto_buf struct buf paths = { 0 };
	assert_int_equal(tree_walk(folder, true, note_path, &paths), 0);
	assert_string_equal(buf_text(&paths), expected);
}

static void make_deep(const char *folder, int depth)
{
	auto_close int fd = open(folder, O_DIRECTORY | O_CLOEXEC);
	for (int level = 0; level < depth && fd >= 0; level++) {
		assert_int_equal(mkdirat(fd, "0", 0700), 0);
		auto_close int parent = take_fd(&fd);
		fd = openat(parent, "0", O_DIRECTORY | O_CLOEXEC);
	}
	assert_true(fd >= 0 && fchmod(fd, 0) == 0);
}

TEST(emptying_goes_to_any_depth_and_follows_no_link)
{
	char top[] = "/tmp/cee-tree-XXXXXX";
	assert_non_null(mkdtemp(top));
	assert_int_equal(chdir(top), 0);
	assert_int_equal(mkdir("work", 0700) | mkdir("outside", 0700) | mkdir("outside/kept", 0700),
			 0);
	assert_int_equal(symlink("../outside", "work/link") | mkfifo("work/fifo", 0), 0);
	assert_holds(".", "outside outside/kept work work/fifo work/link ");

	make_deep("work", 1000);
	auto_buf struct buf paths = { 0 };
	assert_int_equal(tree_walk("work/", true, note_path, &paths), -ELOOP);
	assert_int_equal(tree_empty("work"), 0);
	assert_holds(".", "outside outside/kept work ");

	assert_int_equal(tree_empty(top), 0);
	assert_int_equal(rmdir(top), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(globs),
		cmocka_unit_test(emptying_goes_to_any_depth_and_follows_no_link),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
