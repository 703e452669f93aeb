#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/io.h"
#include "unit.h"
#include "worker/cache/file_cache.h"

#define ENTRY_BYTES (100 * KIB)

static char folder[64];
static struct settings settings = { .cache_dir = folder, .min_free_disk_mb = 1 };
static struct file_cache cache;

static int make_cache(UNUSED void **state)
{
	snprintf(folder, sizeof(folder), "/tmp/cee-test-cache-XXXXXX");
	cache = (struct file_cache){ &settings, "tests", 7 * ENTRY_BYTES / 2 };
	return mkdtemp(folder) ? 0 : -1;
}

static int remove_cache(UNUSED void **state)
{
	return remove_tree(folder);
}

/* Returns a descriptor of the new entry, which holds its key's first byte many times. */
static int add(const char *key)
{
	static char bytes[ENTRY_BYTES];
	memset(bytes, *key, sizeof(bytes));
	auto_cache_fill struct cache_fill fill = { 0 };
	assert_int_equal(file_cache_open(&cache, slice_of(key), &fill, NULL), -ENOENT);
	int r = cache_fill_reserve(&fill, sizeof(bytes), NULL);
	if (r == 0)
		r = io_write_all(fill.fd, (struct slice){ bytes, sizeof(bytes) }, 0);
	return r < 0 ? r : cache_fill_commit(&fill, NULL);
}

static bool has(const char *key)
{
	auto_close int fd = file_cache_open(&cache, slice_of(key), NULL, NULL);
	if (fd == -ENOENT)
		return false;
	auto_buf struct buf bytes = { 0 };
	assert_int_equal(io_read_all(fd, MIB, &bytes), 0);
	assert_int_equal(bytes.len, ENTRY_BYTES);
	assert_int_equal(strspn(bytes.data, key), ENTRY_BYTES);
	return true;
}

TEST(the_entry_that_was_used_longest_ago_makes_room)
{
	close(add("a"));
	close(add("b"));
	close(add("c"));
	assert_true(has("a"));
	close(add("d"));
	assert_false(has("b"));
	assert_true(has("a") && has("c") && has("d"));
}

TEST(an_open_entry_stays_and_the_bound_holds)
{
	auto_close int a = add("a");
	auto_close int b = add("b");
	auto_close int c = add("c");
	assert_int_equal(add("d"), -ENOSPC);
	close_fd(&c);
	assert_int_equal(close(add("d")), 0);
	assert_true(has("a") && has("b") && !has("c"));

	auto_cache_fill struct cache_fill fill = { 0 };
	assert_int_equal(file_cache_open(&cache, SLICE("e"), &fill, NULL), -ENOENT);
	assert_int_equal(cache_fill_reserve(&fill, cache.max_bytes + 1, NULL), -EFBIG);
}

/* Leaves a child in the middle of writing an entry that takes the whole cache. */
static pid_t start_writer(const char *key)
{
	pid_t pid = fork();
	if (pid == 0) {
		struct cache_fill fill = { 0 };
		if (file_cache_open(&cache, slice_of(key), &fill, NULL) == -ENOENT &&
		    cache_fill_reserve(&fill, cache.max_bytes, NULL) == 0 &&
		    io_write_all(fill.fd, SLICE("half"), 0) == 0)
			raise(SIGSTOP);
		_exit(1);
	}
	int status;
	assert_int_equal(waitpid(pid, &status, WUNTRACED), pid);
	assert_true(WIFSTOPPED(status));
	return pid;
}

TEST(one_process_writes_an_entry_and_may_be_killed)
{
	static const char *const next_keys[] = { "b", "a" };
	for (size_t i = 0; i < ARRAY_SIZE(next_keys); i++) {
		pid_t writer = start_writer("a");
		auto_cache_fill struct cache_fill fill = { 0 };
		int same = file_cache_open(&cache, SLICE("a"), &fill, NULL);
		int other = add("c");
		kill(writer, SIGKILL);
		waitpid(writer, NULL, 0);
		assert_int_equal(same, -EAGAIN);
		assert_int_equal(other, -ENOSPC);
		assert_false(has("a"));
		close(add(next_keys[i]));
		assert_true(has(next_keys[i]));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(the_entry_that_was_used_longest_ago_makes_room,
						make_cache, remove_cache),
		cmocka_unit_test_setup_teardown(an_open_entry_stays_and_the_bound_holds, make_cache,
						remove_cache),
		cmocka_unit_test_setup_teardown(one_process_writes_an_entry_and_may_be_killed,
						make_cache, remove_cache),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
