/* What a checker printed or wrote. A score that comes of it is in range. */
#include <assert.h>
#include <math.h>

#include "fuzz.h"
#include "judge/checker_protocol.h"

static void check(enum checker_protocol protocol, int exit_code, const char *path,
		  struct slice bytes)
{
	CLEANUP(run_result_free) struct run_result run = { .exit_code = exit_code };
	buf_add_slice(&run.stderr_bytes, bytes);
	CLEANUP(result_files_free) struct result_files files = { 0 };
	buf_add_slice(&result_files_add(&files, path)->content, bytes);
	CLEANUP(checker_ruling_free) struct checker_ruling ruling = { 0 };
	checker_read_ruling(protocol, &run, &files, &ruling);
	assert(ruling.message.len <= RESULT_MAX_MESSAGE_BYTES);
	assert(fabs(ruling.score.value) <=
	       (ruling.score.kind == CHECKER_SCORE_MULTIPLIER ? 1 : SCORE_MAX));
	assert((ruling.answer == CHECKER_FAILS) == (ruling.failure.message[0] != '\0'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct slice bytes = { (const char *)data, size };
	check(CHECKER_KATTIS, 42, CHECKER_SCORE_FILE, bytes);
	check(CHECKER_KATTIS, 42, CHECKER_MULTIPLIER_FILE, bytes);
	check(CHECKER_TESTLIB, 7, CHECKER_MESSAGE_FILE, bytes);
	return 0;
}
