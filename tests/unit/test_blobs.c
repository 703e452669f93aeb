/* Blobs in a folder, and the worker's view of them, against a Redis that this program starts. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/process.h"
#include "config/settings_load.h"
#include "config/settings_table.h"
#include "store/accounts/tenants.h"
#include "store/blobs/problems.h"
#include "store/blobs/upload.h"
#include "unit.h"
#include "worker/cache/blob_cache.h"

static char folder[] = "/tmp/cee-test-blobs-XXXXXX";
static pid_t redis_pid;
static struct settings settings;
static struct store *store;
static struct blobs *blobs;
static struct blob_cache *cache;
static struct error err;

static int flush_redis(void)
{
	auto_args struct store_args args = { 0 };
	store_arg(&args, "FLUSHALL");
	return store_command(store, &args, NULL, &err);
}

static int start_redis(UNUSED void **state)
{
	auto_free char *program = process_find("redis-server");
	if (!program)
		return 0;
	assert_non_null(mkdtemp(folder));
	/* The caller's own REDIS_URL and BLOB_URL must never be emptied. */
	for (size_t i = 0; i < settings_count; i++)
		unsetenv(settings_table[i].name);
	auto_strv struct strv file = { 0 };
	strv_push(&file, xasprintf("CEE_STATE_DIR=%s", folder));
	strv_add(&file, "MAX_BLOB_MB=2");
	strv_add(&file, "MIN_FREE_DISK_MB=16");
	assert_int_equal(settings_apply(&settings, &file, &err), 0);
	redis_pid = fork();
	if (redis_pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		execl(program, program, "--port", "0", "--save", "", "--logfile", "/dev/null",
		      "--unixsocket", settings.redis_url + strlen("unix://"), NULL);
		_exit(1);
	}
	assert_int_equal(store_open(&settings, &store, &err), 0);
	for (int64_t deadline_ms = clock_ms() + 60000; flush_redis() < 0; clock_sleep_ms(5))
		assert_true(clock_ms() < deadline_ms);
	assert_int_equal(blobs_open(store, &blobs, &err), 0);
	return blob_cache_open(store, &cache, &err);
}

static int stop_redis(UNUSED void **state)
{
	if (redis_pid <= 0)
		return 0;
	blob_cache_close(&cache);
	blobs_close(&blobs);
	store_close(&store);
	settings_free(&settings);
	kill(redis_pid, SIGKILL);
	waitpid(redis_pid, NULL, 0);
	return remove_tree(folder);
}

static void start_empty(void)
{
	if (redis_pid <= 0) {
		print_message("redis-server is not installed\n");
		skip();
	}
	assert_int_equal(flush_redis(), 0);
	assert_int_equal(remove_tree(settings.blob_dir), 0);
}

static size_t object_count(void)
{
	auto_buf struct buf found = { 0 };
	const char *const argv[] = { "find", settings.blob_dir, "-mindepth", "2", "-printf", "x",
				     NULL };
	assert_int_equal(process_run(argv, &found, 0, &err), 0);
	return found.len;
}

static struct digest_text name_of(const char *text)
{
	return digest_hex(slice_of(text));
}

/* Announces the text `announced`, and sends `sent` a byte at a time. */
static enum storing_kind upload_as(const char *tenant, const char *announced, const char *sent)
{
	auto_upload struct upload *upload = NULL;
	struct storing_outcome outcome;
	assert_int_equal(upload_begin(blobs, tenant, name_of(announced).text,
				      (int64_t)strlen(announced), &upload, &outcome, &err),
			 0);
	for (const char *at = sent; *at; at++)
		assert_int_equal(upload_write(upload, (struct slice){ at, 1 }, &err), 0);
	assert_int_equal(upload_finish(upload, &outcome, &err), 0);
	return outcome.kind;
}

static enum storing_kind put(const char *tenant, const char *text)
{
	return upload_as(tenant, text, text);
}

static struct blob find(const char *tenant, const char *text)
{
	struct blob blob;
	assert_int_equal(blobs_find(blobs, tenant, name_of(text).text, &blob, &err), 0);
	return blob;
}

static enum blob_status fetch(const char *tenant, const char *text)
{
	auto_close int fd = -1;
	enum blob_status status =
		blob_cache_get(cache, tenant, name_of(text).text, NULL, &fd, &err);
	auto_buf struct buf bytes = { 0 };
	if (status == BLOB_READY) {
		assert_int_equal(io_read_all(fd, MIB, &bytes), 0);
		assert_bytes(&bytes, slice_of(text));
	}
	return status;
}

TEST(a_blob_is_read_back_whole_or_in_part)
{
	start_empty();
	assert_int_equal(put("a", "0123456789"), STORING_CREATED);
	assert_int_equal(put("a", "0123456789"), STORING_EXISTED);
	assert_int_equal(put("a", ""), STORING_CREATED);
	assert_int_equal(fetch("a", "0123456789"), BLOB_READY);
	assert_int_equal(fetch("a", ""), BLOB_READY);

	struct blob blob = find("a", "0123456789");
	auto_object_reader struct object_reader *reader = NULL;
	assert_int_equal(blobs_read(blobs, &blob, 8, 3, &reader, &err), -ERANGE);
	assert_int_equal(blobs_read(blobs, &blob, 2, 3, &reader, &err), 0);
	struct slice bytes;
	assert_int_equal(object_read(reader, &bytes, &err), 0);
	assert_true(slice_is(bytes, "234"));
	assert_int_equal(object_read(reader, &bytes, &err), 0);
	assert_int_equal(bytes.len, 0);
	assert_int_equal(object_count(), 2);
}

TEST(wrong_bytes_leave_nothing_behind)
{
	start_empty();
	static const char *const wrong[] = { "abd", "ab", "abcd" };
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		assert_int_equal(upload_as("a", "abc", wrong[i]), STORING_MISMATCH);
	assert_false(find("a", "abc").held);
	assert_int_equal(object_count(), 0);
	assert_int_equal(put("a", "abc"), STORING_CREATED);
	assert_int_equal(upload_as("a", "abc", "abd"), STORING_MISMATCH);
	assert_int_equal(fetch("a", "abc"), BLOB_READY);
}

TEST(another_tenant_finds_no_trace_of_a_blob)
{
	start_empty();
	put("a", "secret");
	assert_int_equal(fetch("a", "secret"), BLOB_READY);
	assert_false(find("b", "secret").held);
	assert_int_equal(fetch("b", "secret"), BLOB_FAILED);
	assert_int_equal(blobs_delete(blobs, "b", name_of("secret").text, &err), -ENOENT);
	assert_int_equal(put("b", "secret"), STORING_CREATED);
	assert_int_equal(blobs_delete(blobs, "b", name_of("secret").text, &err), 0);
	assert_int_equal(object_count(), 1);
	assert_int_equal(fetch("a", "secret"), BLOB_READY);
}

TEST(an_upload_holds_its_room_until_it_is_closed)
{
	start_empty();
	assert_int_equal(store_set_limits(store, "a",
					  (struct tenant_limits){ .max_blob_store_mb = 1 }, &err),
			 0);
	struct storing_outcome outcome;
	struct digest_text digest = name_of("never sent");
	assert_int_equal(upload_ask(blobs, "a", digest.text, 2 * MIB + 1, &outcome, &err), 0);
	assert_int_equal(outcome.kind, STORING_TOO_LARGE);
	struct upload *upload = NULL;
	assert_int_equal(upload_begin(blobs, "a", digest.text, MIB, &upload, &outcome, &err), 0);
	assert_int_equal(upload_ask(blobs, "a", digest.text, 1, &outcome, &err), 0);
	assert_int_equal(outcome.kind, STORING_OVER_QUOTA);
	assert_mentions(outcome.message, "(max_blob_store_mb) is 1 MB");
	upload_close(&upload);
	assert_int_equal(upload_ask(blobs, "a", digest.text, MIB, &outcome, &err), 0);
	assert_int_equal(outcome.kind, STORING_ADMITTED);
	assert_int_equal(object_count(), 0);
}

TEST(a_lost_or_corrupt_blob_is_named_and_an_upload_mends_it)
{
	start_empty();
	put("a", "right");
	for (int lose = 0; lose <= 1; lose++) {
		assert_int_equal(fetch("a", "right"), BLOB_READY);
		auto_free char *path =
			xasprintf("%s/%s", settings.blob_dir, find("a", "right").object.text);
		assert_int_equal(
			lose ? unlink(path) : io_write_file(path, SLICE("wrong"), 0600, &err), 0);
		assert_int_equal(fetch("a", "right"), BLOB_FAILED);
		assert_mentions(err.message, lose ? "is lost" : "is corrupt");
		assert_false(find("a", "right").held);
		assert_int_equal(put("a", "right"), STORING_CREATED);
	}
	while (blobs_collect(blobs, &err) > 0)
		continue;
	assert_int_equal(object_count(), 1);
	assert_int_equal(fetch("a", "right"), BLOB_READY);
}

TEST(a_folder_that_is_away_loses_no_blob)
{
	start_empty();
	put("a", "kept");
	assert_int_equal(fetch("a", "kept"), BLOB_READY);
	auto_free char *aside = xasprintf("%s/aside", folder);
	assert_int_equal(rename(settings.blob_dir, aside), 0);
	assert_int_equal(io_write_file(settings.blob_dir, SLICE("no folder"), 0600, &err), 0);
	assert_int_equal(fetch("a", "kept"), BLOB_AWAY);
	assert_int_equal(unlink(settings.blob_dir), 0);
	assert_int_equal(rename(aside, settings.blob_dir), 0);
	assert_true(find("a", "kept").held);
	assert_int_equal(fetch("a", "kept"), BLOB_READY);
}

TEST(a_problem_needs_its_blobs_and_keeps_them)
{
	start_empty();
	put("a", "input");
	auto_strv struct strv digests = { 0 };
	static const char *const texts[] = { "answer", "input", "answer" };
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		strv_add(&digests, name_of(texts[i]).text);
	int64_t sizes[3];
	auto_strv struct strv missing = { 0 };
	assert_int_equal(blobs_find_sizes(blobs, "a", &digests, sizes, &missing, &err), 0);
	assert_memory_equal(sizes, ((int64_t[]){ -1, 5, -1 }), sizeof(sizes));

	struct problem_upload upload = { "a", "sum", SLICE("a\0b"), &digests, &missing, 1 };
	struct storing_outcome outcome;
	int64_t version = 0;
	assert_int_equal(problem_put(blobs, &upload, &version, &outcome, &err), 0);
	assert_int_equal(outcome.kind, STORING_MISSING_BLOBS);
	assert_int_equal(missing.count, 2);
	assert_string_equal(missing.items[0], digests.items[0]);
	assert_string_equal(missing.items[1], digests.items[0]);
	put("a", "answer");
	assert_int_equal(problem_put(blobs, &upload, &version, &outcome, &err), 0);
	assert_int_equal(outcome.kind, STORING_CREATED);
	assert_int_equal(blobs_delete(blobs, "a", digests.items[0], &err), -EBUSY);

	auto_stored_problem struct stored_problem problem = { 0 };
	assert_int_equal(problem_get(store, "b", "sum", 0, &problem, &err), -ENOENT);
	assert_int_equal(problem_get(store, "a", "sum", 0, &problem, &err), 0);
	assert_true(slice_equal(problem.document, upload.document));
	auto_free struct problem_summary *list = NULL;
	size_t count;
	assert_int_equal(problem_list(store, "a", &list, &count, &err), 0);
	assert_int_equal(count, 1);
	assert_int_equal(list[0].version, version);
	assert_int_equal(problem_delete(store, "a", "sum", &err), 0);
	assert_int_equal(blobs_delete(blobs, "a", digests.items[0], &err), 0);
}

TEST(a_problem_s_name_is_plain)
{
	static const char *const bad[] = { "", "..", "a:b", "a/b", "a b", "\xc3\xa9" };
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(problem_check_name(slice_of(bad[i]), NULL), -EINVAL);
	assert_int_equal(problem_check_name(SLICE("Sum_2-b.v1"), NULL), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_blob_is_read_back_whole_or_in_part),
		cmocka_unit_test(wrong_bytes_leave_nothing_behind),
		cmocka_unit_test(another_tenant_finds_no_trace_of_a_blob),
		cmocka_unit_test(an_upload_holds_its_room_until_it_is_closed),
		cmocka_unit_test(a_lost_or_corrupt_blob_is_named_and_an_upload_mends_it),
		cmocka_unit_test(a_folder_that_is_away_loses_no_blob),
		cmocka_unit_test(a_problem_needs_its_blobs_and_keeps_them),
		cmocka_unit_test(a_problem_s_name_is_plain),
	};
	return cmocka_run_group_tests(tests, start_redis, stop_redis);
}
