/* A stored result reads back whole, in its full and its abridged form. */
#include <signal.h>

#include "base/alloc.h"
#include "job/result/result_json.h"
#include "unit.h"

static void make_example(struct job_result *result)
{
	job_id_generate(result->id);
	result->compiled = true;
	buf_add_text(&result->compile.stderr_bytes, "warning");
	result->test_count = 3;
	result->passed_count = 0;
	result->tests = xcalloc(3, sizeof(*result->tests));
	struct run_result wrong = { VERDICT_WRONG_ANSWER, .wall_ns = INT64_C(1) << 52,
				    .difference = { 2, 3, .kind = DIFFERENCE_TOO_LONG } };
	buf_add_slice(&wrong.stdout_bytes, SLICE("\xff\0"));
	buf_add_slice(&wrong.difference.actual, SLICE("a\0b"));
	for (int i = 0; i < 1000; i++)
		buf_add_text(&wrong.stderr_bytes, "€");
	run_result_copy(&result->run, &wrong, SIZE_MAX);
	result->tests[0] = (struct test_result){ xstrdup("1"), wrong };
	result->tests[1] =
		(struct test_result){ xstrdup("2"),
				      { VERDICT_RUNTIME_ERROR, .signal = SIGRTMIN + 1 } };
	result->tests[2] = (struct test_result){ xstrdup("3"), { VERDICT_SKIPPED } };
	result->files.wanted = result->files.truncated = true;
	buf_add_slice(&result_files_add(&result->files, "a/b.png")->content, SLICE("\x89PNG"));
}

static void store_and_read(const struct job_result *result, struct job_result *out)
{
	auto_buf struct buf stored = { 0 };
	result_encode(&stored, result);
	assert_int_equal(result_decode(buf_slice(&stored), out, NULL), 0);
	auto_buf struct buf again = { 0 };
	result_encode(&again, out);
	assert_bytes(&again, buf_slice(&stored));
}

TEST(a_whole_result_reads_back)
{
	auto_result struct job_result made = { 0 };
	auto_result struct job_result result = { 0 };
	make_example(&made);
	store_and_read(&made, &result);
	assert_false(result.abridged);
	assert_bytes(&result.run.stdout_bytes, SLICE("\xff\0"));
	assert_bytes(&result.run.difference.actual, SLICE("a\0b"));
	assert_int_equal(result.run.difference.kind, DIFFERENCE_TOO_LONG);
	assert_int_equal(result.run.wall_ns, INT64_C(1) << 52);
	assert_int_equal(result.tests[1].run.signal, SIGRTMIN + 1);
	assert_int_equal(result.tests[2].run.verdict, VERDICT_SKIPPED);
	assert_bytes(&result.files.items[0].content, SLICE("\x89PNG"));
}

TEST(the_streams_merge_as_they_came_up_to_a_bound_on_their_changes)
{
	auto_result struct job_result made = { .run.stderr_passed_limit = true };
	auto_buf struct buf wanted = { 0 };
	for (size_t i = 0; i < RESULT_MAX_STREAM_CHANGES + 4; i++) {
		bool is_stderr = i % 2 == 0;
		for (size_t piece = 0; piece < 2; piece++) {
			buf_add_byte(is_stderr ? &made.run.stderr_bytes : &made.run.stdout_bytes,
				     is_stderr ? 'e' : 'o');
			run_result_note_arrival(&made.run, is_stderr, 1);
		}
		if (i < RESULT_MAX_STREAM_CHANGES - 1)
			buf_add_text(&wanted, is_stderr ? "ee" : "oo");
	}
	buf_add_text(&wanted, "ooooooeeee");
	auto_result struct job_result result = { 0 };
	store_and_read(&made, &result);
	auto_buf struct buf merged = { 0 };
	run_result_merge_streams(&result.run, &merged);
	assert_bytes(&merged, buf_slice(&wanted));
	assert_true(result.run.stderr_passed_limit);

	run_result_cut(&result.run, 3);
	buf_truncate(&merged, 0);
	run_result_merge_streams(&result.run, &merged);
	assert_bytes(&merged, SLICE("eeooeo"));
}

TEST(an_abridged_result_keeps_its_counts_and_whole_characters)
{
	auto_result struct job_result made = { 0 };
	auto_result struct job_result abridged = { 0 };
	auto_result struct job_result result = { 0 };
	make_example(&made);
	result_abridge(&made, &abridged);
	store_and_read(&abridged, &result);
	assert_true(result.abridged && !result.tests && result.test_count == 3);
	assert_true(result.files.truncated && result.files.count == 0);
	assert_int_equal(result.run.stderr_bytes.len, RESULT_ABRIDGED_OUTPUT_BYTES / 3 * 3);
}

TEST(a_damaged_result_is_an_error_and_never_ok)
{
	static const char *const cases[] = { "",
					     "{",
					     "[]",
					     "{}",
					     "{\"verdict\":\"splendid\"}",
					     "{\"verdict\":\"ok\",\"tests\":[1]}" };
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_result struct job_result result = { 0 };
		assert_int_equal(result_decode(slice_of(cases[i]), &result, NULL), -EPROTO);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_whole_result_reads_back),
		cmocka_unit_test(the_streams_merge_as_they_came_up_to_a_bound_on_their_changes),
		cmocka_unit_test(an_abridged_result_keeps_its_counts_and_whole_characters),
		cmocka_unit_test(a_damaged_result_is_an_error_and_never_ok),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
