#include "judge/checker_protocol.h"

#include <string.h>

#include "base/utf8.h"

#define KATTIS_ACCEPTED 42
#define KATTIS_WRONG_ANSWER 43

#define TESTLIB_OK 0
#define TESTLIB_WRONG_ANSWER 1
#define TESTLIB_PRESENTATION_ERROR 2
#define TESTLIB_EXTRA_OUTPUT 4
#define TESTLIB_POINTS 7
#define TESTLIB_UNEXPECTED_END 8

static const struct {
	enum checker_protocol protocol;
	int exit_code;
	enum checker_answer answer;
} answers[] = {
	{ CHECKER_KATTIS, KATTIS_ACCEPTED, CHECKER_ACCEPTS },
	{ CHECKER_KATTIS, KATTIS_WRONG_ANSWER, CHECKER_REJECTS },
	{ CHECKER_TESTLIB, TESTLIB_OK, CHECKER_ACCEPTS },
	{ CHECKER_TESTLIB, TESTLIB_POINTS, CHECKER_ACCEPTS },
	{ CHECKER_TESTLIB, TESTLIB_WRONG_ANSWER, CHECKER_REJECTS },
	{ CHECKER_TESTLIB, TESTLIB_PRESENTATION_ERROR, CHECKER_REJECTS },
	{ CHECKER_TESTLIB, TESTLIB_EXTRA_OUTPUT, CHECKER_REJECTS },
	{ CHECKER_TESTLIB, TESTLIB_UNEXPECTED_END, CHECKER_REJECTS },
};

static const char *const limit_phrases[] = {
	[PASSED_CPU] = "CPU time",  [PASSED_WALL] = "time", [PASSED_MEMORY] = "memory",
	[PASSED_OUTPUT] = "output", [PASSED_JOB] = "time",
};

void checker_add_args(enum checker_protocol protocol, const struct checker_paths *paths,
		      struct strv *args)
{
	bool kattis = protocol == CHECKER_KATTIS;
	strv_add(args, paths->input);
	strv_add(args, kattis ? paths->answer : paths->output);
	strv_add(args, kattis ? paths->feedback_folder : paths->answer);
}

/*
 * The supervisor could not set up the checker's files, and failed in its place. That exit code must
 * not be taken for testlib's wrong answer.
 */
static bool was_not_run(const struct run_result *run)
{
	return run->exit_code == EXIT_FAILURE &&
	       slice_starts_with(buf_slice(&run->stderr_bytes), "cee: cannot ");
}

enum checker_answer checker_answer_of(enum checker_protocol protocol, const struct run_result *run)
{
	if (run->limit || run->signal || was_not_run(run))
		return CHECKER_FAILS;
	for (size_t i = 0; i < ARRAY_SIZE(answers); i++)
		if (answers[i].protocol == protocol && answers[i].exit_code == run->exit_code)
			return answers[i].answer;
	return CHECKER_FAILS;
}

void checker_ruling_free(struct checker_ruling *ruling)
{
	buf_free(&ruling->message);
}

static void explain_failure(enum checker_protocol protocol, const struct run_result *run,
			    struct error *out)
{
	if (run->limit)
		error_format(out, "the checker passed its limit on %s", limit_phrases[run->limit]);
	else if (was_not_run(run))
		error_format(out, "the checker's work folder could not be set up");
	else if (run->signal)
		error_format(out, "the checker died of signal %d", run->signal);
	else
		error_format(out,
			     "the checker exited with %d, which is no verdict in the %s protocol",
			     run->exit_code, checker_protocol_names[protocol]);
}

/* One decimal number, with any white space around it. */
static int parse_score(struct slice text, bool is_multiplier, struct checker_score *out)
{
	double min = is_multiplier ? 0 : -SCORE_MAX, max = is_multiplier ? 1 : SCORE_MAX;
	slice_consume(&text, UTF8_BOM);
	text = slice_trim(text);
	auto_free char *number = slice_dup(text);
	char *end;
	double value = strtod(number, &end);
	if (!text.len || strspn(number, "0123456789+-.eE") != text.len || *end || value < min ||
	    value > max)
		return -EINVAL;
	*out = (struct checker_score){ is_multiplier ? CHECKER_SCORE_MULTIPLIER
						     : CHECKER_SCORE_ABSOLUTE,
				       value };
	return 0;
}

static const struct buf *find_file(const struct result_files *files, const char *path)
{
	for (size_t i = 0; i < files->count; i++)
		if (strcmp(files->items[i].path, path) == 0)
			return &files->items[i].content;
	return NULL;
}

static int read_kattis_score(const struct result_files *feedback, struct checker_ruling *out)
{
	const struct buf *score = find_file(feedback, CHECKER_SCORE_FILE);
	const struct buf *multiplier = find_file(feedback, CHECKER_MULTIPLIER_FILE);
	if (feedback->truncated)
		return error_set(&out->failure, EINVAL,
				 "the checker's score is too long, or cannot be read");
	if (score && multiplier)
		return error_set(&out->failure, EINVAL,
				 "the checker wrote both score.txt and score_multiplier.txt");
	if (score && parse_score(buf_slice(score), false, &out->score) < 0)
		return error_set(&out->failure, EINVAL,
				 "the checker's score.txt is not one number within %g of 0",
				 SCORE_MAX);
	if (multiplier && parse_score(buf_slice(multiplier), true, &out->score) < 0)
		return error_set(
			&out->failure, EINVAL,
			"the checker's score_multiplier.txt is not one number from 0 to 1");
	return 0;
}

/*
 * testlib prints "points 2.5 the message". The first such line counts, since the message may go on
 * to quote the program.
 */
static int read_testlib_points(struct slice printed, struct checker_ruling *out)
{
	struct slice line, word = { 0 };
	bool found = false;
	while (!found && slice_split(&printed, '\n', &line))
		found = slice_consume(&line, "points ");
	if (found)
		slice_split(&line, ' ', &word);
	if (parse_score(word, false, &out->score) < 0)
		return error_set(&out->failure, EINVAL,
				 "the checker exited with 7, but no line of its stderr starts with "
				 "\"points\" and a number");
	return 0;
}

void checker_read_ruling(enum checker_protocol protocol, const struct run_result *run,
			 const struct result_files *feedback, struct checker_ruling *out)
{
	bool kattis = protocol == CHECKER_KATTIS;
	const struct buf *file = find_file(feedback, CHECKER_MESSAGE_FILE);
	struct slice message =
		kattis ? (file ? buf_slice(file) : SLICE("")) : buf_slice(&run->stderr_bytes);
	buf_add_slice(&out->message, utf8_cut(slice_trim(message), RESULT_MAX_MESSAGE_BYTES));
	out->answer = checker_answer_of(protocol, run);
	if (out->answer == CHECKER_FAILS)
		explain_failure(protocol, run, &out->failure);
	if (out->answer != CHECKER_ACCEPTS)
		return;
	int r = 0;
	if (kattis)
		r = read_kattis_score(feedback, out);
	else if (run->exit_code == TESTLIB_POINTS)
		r = read_testlib_points(buf_slice(&run->stderr_bytes), out);
	if (r < 0)
		out->answer = CHECKER_FAILS;
}
