/* From what was measured of a run to its figures and its verdict. */
#include <signal.h>

#include "base/clock.h"
#include "judge/figures.h"
#include "judge/step.h"
#include "unit.h"

#define MS NS_PER_MS

static const struct limits limits = { .wall_ms = 1000, .memory_mb = 16, .cpu_ms = 500 };

static struct run_result judged(enum step_outcome outcome, struct run_result run)
{
	judge_step(&run, &(struct step_report){ outcome }, &limits);
	return run;
}

TEST(each_outcome_has_its_verdict)
{
	static const struct {
		enum step_outcome outcome;
		int exit_code;
		enum verdict verdict;
		enum passed_limit limit;
	} cases[] = {
		{ STEP_ENDED, 0, VERDICT_OK, PASSED_NONE },
		{ STEP_ENDED, 137, VERDICT_RUNTIME_ERROR, PASSED_NONE },
		{ STEP_CRASHED_SANDBOX, 0, VERDICT_RUNTIME_ERROR, PASSED_NONE },
		{ STEP_OUT_OF_TIME, 0, VERDICT_TIMEOUT, PASSED_WALL },
		{ STEP_OUT_OF_CPU, 0, VERDICT_TIMEOUT, PASSED_CPU },
		{ STEP_OUT_OF_OUTPUT, 0, VERDICT_OUTPUT_LIMIT, PASSED_OUTPUT },
		{ STEP_OUT_OF_MEMORY, 0, VERDICT_OOM, PASSED_MEMORY },
		{ STEP_NOT_STARTED, 0, VERDICT_OOM, PASSED_MEMORY },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct run_result run = judged(
			cases[i].outcome, (struct run_result){ .exit_code = cases[i].exit_code });
		assert_int_equal(run.verdict, cases[i].verdict);
		assert_int_equal(run.limit, cases[i].limit);
		assert_int_equal(run.timeout, cases[i].verdict == VERDICT_TIMEOUT);
		assert_int_equal(run.oom, cases[i].verdict == VERDICT_OOM);
	}
}

TEST(a_run_that_ends_by_itself_is_ok_up_to_each_limit_and_no_further)
{
	const struct run_result full = { .wall_ns = 1000 * MS,
					 .cpu_ns = 500 * MS,
					 .memory_bytes = 16 * MIB };
	assert_int_equal(judged(STEP_ENDED, full).verdict, VERDICT_OK);
	struct run_result past = full;
	past.wall_ns++;
	assert_int_equal(judged(STEP_ENDED, past).limit, PASSED_WALL);
	past.cpu_ns++;
	assert_int_equal(judged(STEP_ENDED, past).limit, PASSED_CPU);
	past.memory_bytes++;
	assert_int_equal(judged(STEP_ENDED, past).limit, PASSED_MEMORY);
}

TEST(the_figures_always_agree_with_the_verdict)
{
	unsigned seed = 15;
	for (int i = 0; i < 5000; i++) {
		struct run_result run = judged(
			(enum step_outcome)pick(&seed, STEP_INTERRUPTED),
			(struct run_result){ .exit_code = (int)pick(&seed, 2),
					     .wall_ns = (int64_t)pick(&seed, 1200) * MS,
					     .cpu_ns = (int64_t)pick(&seed, 600) * MS,
					     .memory_bytes = (int64_t)pick(&seed, 20 * MIB) });
		assert_true(run.oom ? run.memory_bytes >= (int64_t)(16 * MIB)
				    : run.memory_bytes <= (int64_t)(16 * MIB));
		assert_true(run.limit != PASSED_CPU || run.cpu_ns >= 500 * MS);
		assert_true(run.verdict != VERDICT_OK ||
			    (!run.exit_code && run.wall_ns <= 1000 * MS && run.cpu_ns <= 500 * MS));
	}
}

TEST(a_full_heap_is_oom_only_for_a_run_that_failed)
{
	auto_strv struct strv messages = { 0 };
	strv_add(&messages, "OutOfMemoryError");
	static const struct {
		int exit_code;
		const char *printed;
		enum verdict verdict;
	} cases[] = { { 1, "java.lang.OutOfMemoryError: heap", VERDICT_OOM },
		      { 0, "caught an OutOfMemoryError", VERDICT_OK },
		      { 1, "StackOverflowError", VERDICT_RUNTIME_ERROR },
		      { 1, "", VERDICT_RUNTIME_ERROR } };
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct run_result run =
			judged(STEP_ENDED, (struct run_result){ .exit_code = cases[i].exit_code });
		judge_full_heap(&run, slice_of(cases[i].printed), &messages, &limits);
		assert_int_equal(run.verdict, cases[i].verdict);
	}
}

TEST(output_that_was_cut_is_wrong_even_if_the_rest_matches)
{
	for (int cut = 0; cut < 2; cut++) {
		CLEANUP(run_result_free) struct run_result run = { VERDICT_OK };
		auto_comparer struct comparer *comparer =
			comparer_new(&(struct comparison){ COMPARE_TOKENS }, SLICE("1"));
		comparer_feed(comparer, SLICE("1   "));
		judge_output(&run, &(struct step_report){ STEP_ENDED, cut }, comparer);
		assert_int_equal(run.verdict, cut ? VERDICT_WRONG_ANSWER : VERDICT_OK);
	}
}

TEST(a_compiler_that_was_killed_is_explained)
{
	auto_result struct job_result result = { .compiled = true };
	result.compile = judged(STEP_OUT_OF_MEMORY, result.compile);
	buf_add_text(&result.compile.stderr_bytes, "a warning");
	judge_failed_compilation(&result, &limits);
	assert_int_equal(result.run.verdict, VERDICT_COMPILE_ERROR);
	assert_int_not_equal(result.run.exit_code, 0);
	assert_bytes(&result.compile.stderr_bytes,
		     SLICE("a warning\ncompilation hit its memory limit of 16 MB\n"));
}

static uint64_t cpu_ms(uint64_t reported_ms, uint64_t counted_ms, bool limited)
{
	struct measurements measured = { true, .ending.cpu_ns = reported_ms * MS,
					 .usage.own_cpu_ns = 5 * MS,
					 .before = { true, .cpu_ns = 70 * MS },
					 .after = { true, .cpu_ns = (70 + counted_ms) * MS } };
	return figures_cpu_ns(&measured, limited) / MS;
}

TEST(cpu_time_that_the_supervisor_missed_still_counts)
{
	assert_int_equal(cpu_ms(100, 130, true), 125);
	assert_int_equal(cpu_ms(0, 900, true), 895);
	assert_int_equal(cpu_ms(0, 900, false), 895);
	/* Without a limit, the count may include the start of the sandbox. */
	assert_int_equal(cpu_ms(100, 130, false), 100);
	assert_int_equal(cpu_ms(200, 130, true), 130);
	/* A run that was too short for gVisor to count. */
	assert_int_equal(cpu_ms(0, 12, false), 7);
	assert_int_equal(cpu_ms(0, 80, false), 10);
}

static uint64_t memory_mb(uint64_t process_mb, struct frame_usage usage, uint64_t cgroup_mb)
{
	struct measurements measured = { true, .ending.peak_bytes = process_mb * MIB,
					 .usage = usage, .after.peak_bytes = cgroup_mb * MIB };
	return (figures_memory_bytes(&measured) + MIB / 2) / MIB;
}

TEST(memory_is_the_programs_own)
{
	/* Libraries are left out, and the sum over processes is not. */
	assert_int_equal(memory_mb(40, (struct frame_usage){ .library_bytes = 30 * MIB }, 0), 10);
	assert_int_equal(memory_mb(10, (struct frame_usage){ .sampled_bytes = 19 * MIB }, 0), 19);
	/* Libraries that no sample saw, with the cgroup as a bound; less what it holds for us. */
	assert_int_equal(memory_mb(40, (struct frame_usage){ .held_bytes = 4 * MIB }, 14), 10);
	assert_int_equal(memory_mb(9, (struct frame_usage){ .new_file_bytes = 9 * MIB }, 30), 18);
	assert_int_equal(memory_mb(9, (struct frame_usage){ .new_file_bytes = 9 * MIB }, 10), 10);
	/* A cgroup that counts no page tables does not bring a large figure under its limit. */
	assert_int_equal(memory_mb(2052, (struct frame_usage){ .library_bytes = 3 * MIB }, 2049),
			 2049);
}

TEST(an_earlier_steps_peak_is_not_held_against_a_run)
{
	struct measurements measured = {
		true, .ending.peak_bytes = 9 * MIB, .usage.new_file_bytes = 9 * MIB,
		.before.lifetime_peak_bytes = 40 * MIB,
		.after = { .peak_bytes = 30 * MIB, .lifetime_peak_bytes = 40 * MIB }
	};
	assert_int_equal(figures_memory_bytes(&measured), 9 * MIB);
	measured.after.lifetime_peak_bytes++;
	assert_int_equal(figures_memory_bytes(&measured), 18 * MIB);
}

TEST(a_kill_by_the_supervisor_is_never_taken_for_the_kernels)
{
	/* No cgroup could be read. */
	struct measurements measured = { true, .ending.signal = SIGKILL };
	assert_true(figures_show_oom_kill(&measured));
	static const uint64_t stops[] = { EXIT_TIMED_OUT, EXIT_OUT_OF_CPU, EXIT_OUT_OF_OUTPUT,
					  EXIT_STOPPED_BY_SLOT };
	for (size_t i = 0; i < ARRAY_SIZE(stops); i++) {
		measured.ending.flags = stops[i];
		assert_false(figures_show_oom_kill(&measured));
	}

	/* Where it can be, its count alone decides. */
	measured.after = (struct sandbox_usage){ true, .oom_kills = 1 };
	assert_true(figures_show_oom_kill(&measured));
	measured.ending.flags = 0;
	measured.before = measured.after;
	assert_false(figures_show_oom_kill(&measured));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_outcome_has_its_verdict),
		cmocka_unit_test(a_run_that_ends_by_itself_is_ok_up_to_each_limit_and_no_further),
		cmocka_unit_test(the_figures_always_agree_with_the_verdict),
		cmocka_unit_test(a_full_heap_is_oom_only_for_a_run_that_failed),
		cmocka_unit_test(output_that_was_cut_is_wrong_even_if_the_rest_matches),
		cmocka_unit_test(a_compiler_that_was_killed_is_explained),
		cmocka_unit_test(cpu_time_that_the_supervisor_missed_still_counts),
		cmocka_unit_test(memory_is_the_programs_own),
		cmocka_unit_test(an_earlier_steps_peak_is_not_held_against_a_run),
		cmocka_unit_test(a_kill_by_the_supervisor_is_never_taken_for_the_kernels),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
