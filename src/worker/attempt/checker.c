#include "worker/attempt/checker.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/amount.h"
#include "judge/checker_interaction.h"
#include "judge/step.h"
#include "protocol/step_command.h"
#include "worker/attempt/spool.h"
#include "worker/sandbox/step_pair.h"
#include "worker/sandbox/work_folder.h"

/* The kernel's own records of a file in memory take less than this part of its size. */
#define FILE_OVERHEAD_DIVISOR 64
/*
 * A checker and a test's files get this much, even if the program may use all of the worker's
 * memory.
 */
#define MIN_SHARE_MB 128
#define MIN_LIMIT_MB 16
/* A longer message is left out. */
#define MAX_FEEDBACK_BYTES MIB

#define PATHS_IN(folder)                                                                           \
	{ folder "/input", folder "/answer", folder "/output",                                     \
	  SANDBOX_WORK_FOLDER "/" CHECKER_FEEDBACK_FOLDER "/" }

static const struct spec_checker *spec_of(const struct checker *checker)
{
	return &checker->program->spec->checker;
}

static const struct checker_paths *paths_of(const struct checker *checker)
{
	static const struct checker_paths in_scratch = PATHS_IN(SANDBOX_COMPILER_SCRATCH);
	static const struct checker_paths in_shm = PATHS_IN("/dev/shm");
	const struct sandbox_connection *connection = &checker->sandbox.connection;
	return sandbox_room_is_scratch(connection->language, connection->room_bytes) ? &in_scratch
										     : &in_shm;
}

/* By the Kattis protocol the output is the checker's stdin, and takes no room. */
static bool takes_output_as_file(const struct spec_checker *spec)
{
	return spec->protocol == CHECKER_TESTLIB && !spec->interactive;
}

static uint64_t room_bytes(const struct job_spec *spec, const struct settings *settings)
{
	uint64_t largest = 0;
	for (size_t i = 0; i < spec->tests.count; i++) {
		const struct spec_test *test = &spec->tests.items[i];
		uint64_t bytes = test->input.len + test->expected.len;
		if (takes_output_as_file(&spec->checker))
			bytes +=
				judge_max_stdout_bytes(&test->limits, test->expected.len, settings);
		largest = MAX(largest, bytes);
	}
	return largest + largest / FILE_OVERHEAD_DIVISOR +
	       3 * (PAGE_BYTES + SANDBOX_PATH_MEMORY_BYTES);
}

int checker_fit_memory(struct job_spec *spec, const struct settings *settings, struct error *err)
{
	int64_t budget_mb = settings->worker_memory_mb;
	int64_t share_mb =
		MIN(budget_mb, MAX(budget_mb - spec_largest_memory_mb(spec), MIN_SHARE_MB));
	int64_t room_mb = (int64_t)howmany(room_bytes(spec, settings), MIB);
	if (share_mb - room_mb < MIN_LIMIT_MB)
		return error_set(err, E2BIG,
				 "its checker needs %" PRId64
				 " MB for a test's files, and WORKER_MEMORY_MB leaves it %" PRId64
				 " MB in all",
				 room_mb, share_mb);
	struct limits *limits = &spec->checker.program->limits;
	limits->memory_mb = MIN(limits->memory_mb, share_mb - room_mb);
	return 0;
}

void checker_plan(struct checker *checker, struct sandbox_connection connection,
		  struct job_sandbox *program)
{
	const struct job_spec *spec = program->spec;
	connection.room_bytes = room_bytes(spec, connection.settings);
	*checker = (struct checker){
		{ connection, spec->checker.program, &checker->result, program->cache,
		  .partner = program },
		program,
		.spool_fd = -1,
	};
	struct job_sandbox *sandbox = &checker->sandbox;
	job_sandbox_plan(sandbox);
	sandbox->runs_again = program->runs_again;
	sandbox->connection.wants_direct = program->connection.wants_direct = true;
	program->partner = sandbox;
	program->connection.partner_bytes = sandbox_memory_bytes(
		(uint64_t)sandbox->connection.job_memory_mb, connection.room_bytes);
}

void checker_free(struct checker *checker)
{
	sandbox_disconnect(&checker->sandbox.connection);
	buf_free(&checker->sandbox.snapshot);
	result_free(&checker->result);
	run_result_free(&checker->run);
	close_fd(&checker->spool_fd);
}

/*
 * If the checker's sandbox closed or fell silent, makes that an error: the caller would take those
 * two statuses to be about the program's sandbox.
 */
static enum sandbox_status explain(struct checker *checker, enum sandbox_status status)
{
	struct sandbox_connection *connection = &checker->sandbox.connection;
	if (status != SANDBOX_CLOSED && status != SANDBOX_SILENT)
		return status;
	if (status == SANDBOX_SILENT)
		sandbox_kill(connection);
	status = sandbox_measure_ended(connection);
	return status != SANDBOX_OK ? status
				    : sandbox_error(connection, SANDBOX_FAILED,
						    "the checker's sandbox ended between runs");
}

static enum sandbox_status prepare(struct checker *checker)
{
	checker->is_used = false;
	return job_sandbox_prepare(&checker->sandbox, &checker->sandbox.spec->limits);
}

enum sandbox_status checker_start(struct checker *checker)
{
	enum sandbox_status status = explain(checker, prepare(checker));
	if (status == SANDBOX_OK && checker->result.run.verdict == VERDICT_COMPILE_ERROR) {
		checker->is_doubtful = true;
		result_blame_checker(checker->program->result, &checker->result.compile,
				     "the checker does not compile");
	}
	return status;
}

static enum sandbox_status put_content(struct checker *checker, const char *path,
				       struct content content)
{
	struct sandbox_connection *connection = &checker->sandbox.connection;
	auto_byte_source struct byte_source source = { 0 };
	enum sandbox_status status =
		byte_source_open(connection, checker->program->spec, content, &source);
	return status == SANDBOX_OK ? work_folder_put(connection, path, 0644, &source) : status;
}

static enum sandbox_status put_files(struct checker *checker, const struct spec_test *test)
{
	struct sandbox_connection *connection = &checker->sandbox.connection;
	const struct checker_paths *paths = paths_of(checker);
	enum sandbox_status status = checker->is_used ? prepare(checker) : SANDBOX_OK;
	checker->is_used = true;
	if (status == SANDBOX_OK)
		status = put_content(checker, paths->input, test->input);
	if (status == SANDBOX_OK)
		status = put_content(checker, paths->answer, test->expected);
	if (status == SANDBOX_OK && takes_output_as_file(spec_of(checker))) {
		struct byte_source output = spool_content(checker->spool_fd);
		status = work_folder_put(connection, paths->output, 0644, &output);
	}
	if (status == SANDBOX_OK && spec_of(checker)->protocol == CHECKER_KATTIS)
		frame_add_entry(&connection->out,
				&(struct frame_entry){ .mode = S_IFDIR | 0755,
						       .path = SLICE(CHECKER_FEEDBACK_FOLDER) });
	return explain(checker, status);
}

/* Forgets the run before. The step borrows from `command`. */
static struct step new_step(struct checker *checker, const struct spec_test *test,
			    struct step_command *command)
{
	const struct job_spec *own = checker->sandbox.spec;
	auto_strv struct strv args = { 0 };
	checker_add_args(spec_of(checker)->protocol, paths_of(checker), &args);
	strv_add_all(&args, &own->args);
	strv_add_all(&args, spec_test_checker_args(checker->program->spec, test));
	*command = step_command_run(own, checker->sandbox.connection.language, &own->limits, &args);
	run_result_free(&checker->run);
	return (struct step){ command->line.command, &command->line.args, &command->env,
			      .limits = own->limits };
}

static enum sandbox_status run_once(struct checker *checker, const struct spec_test *test)
{
	enum sandbox_status status = put_files(checker, test);
	if (status != SANDBOX_OK)
		return status;
	auto_step_command struct step_command command;
	struct step step = new_step(checker, test, &command);
	if (!takes_output_as_file(spec_of(checker)))
		step.input = spool_content(checker->spool_fd);
	status = job_sandbox_run(&checker->sandbox, &step, &checker->run, &checker->report);
	judge_step(&checker->run, &checker->report, &step.limits);
	return explain(checker, status);
}

static enum sandbox_status run_checker(struct checker *checker, const struct spec_test *test)
{
	enum sandbox_status status = run_once(checker, test);
	/* What its last run left has ended the sandbox. */
	return status == SANDBOX_OK && checker->report.outcome == STEP_NOT_STARTED
		       ? run_once(checker, test)
		       : status;
}

/* Nothing that the program does next can undo an interactor's refusal, or its failure. */
static bool settles(void *context, const struct step_side *interactor)
{
	judge_step(interactor->run, &interactor->report, &interactor->step->limits);
	return checker_answer_of(spec_of(context)->protocol, interactor->run) != CHECKER_ACCEPTS;
}

static enum sandbox_status run_interaction(struct checker *checker, const struct spec_test *test,
					   const struct step *program_step, struct run_result *run,
					   struct step_report *report)
{
	enum sandbox_status status = put_files(checker, test);
	if (status != SANDBOX_OK)
		return status;
	auto_step_command struct step_command command;
	struct step step = new_step(checker, test, &command);
	/* The interactor may spend the whole of the program's time waiting for it. */
	step.limits.wall_ms += program_step->limits.wall_ms;
	struct step_pair pair = {
		{ &checker->program->connection, program_step, run },
		{ &checker->sandbox.connection, &step, &checker->run },
		settles,
		checker,
	};
	uint64_t program_before_ns = pair.program.sandbox->usage.cpu_ns;
	uint64_t own_before_ns = pair.interactor.sandbox->usage.cpu_ns;
	status = step_pair_run(&pair);
	*report = pair.program.report;
	checker->report = pair.interactor.report;
	job_sandbox_count_cpu(checker->program, program_before_ns, status, run, report);
	job_sandbox_count_cpu(&checker->sandbox, own_before_ns, status, &checker->run,
			      &checker->report);
	judge_step(&checker->run, &checker->report, &step.limits);
	checker->ended_first = pair.interactor_ended_first;
	/* Then the program's run says nothing either, and the caller tries both again. */
	if (checker->report.outcome == STEP_NOT_STARTED) {
		report->outcome = STEP_NOT_STARTED;
		checker->ended_first = true;
	}
	return status;
}

enum sandbox_status checker_run_program(struct checker *checker, const struct spec_test *test,
					struct step step, struct run_result *run,
					struct step_report *report)
{
	*report = (struct step_report){ STEP_INTERRUPTED };
	if (spec_of(checker)->interactive) {
		/* A program that is out of time must not flush what it kept from the interactor. */
		step.fully_buffered = false;
		return run_interaction(checker, test, &step, run, report);
	}
	struct sandbox_connection *connection = &checker->program->connection;
	step.output.max_compared_bytes =
		judge_max_stdout_bytes(&step.limits, test->expected.len, connection->settings);
	enum sandbox_status status =
		spool_begin(connection, &checker->spool_fd, step.output.max_compared_bytes);
	step.output.stdout_fd = checker->spool_fd;
	return status == SANDBOX_OK ? job_sandbox_run(checker->program, &step, run, report)
				    : status;
}

static enum sandbox_status collect(struct checker *checker, bool with_message,
				   struct result_files *out)
{
	auto_strv struct strv paths = { 0 };
	strv_add(&paths, CHECKER_SCORE_FILE);
	strv_add(&paths, CHECKER_MULTIPLIER_FILE);
	if (with_message)
		strv_add(&paths, CHECKER_MESSAGE_FILE);
	struct file_allowance allowance = { paths.count, MAX_FEEDBACK_BYTES };
	return explain(checker,
		       work_folder_collect(&checker->sandbox.connection, &paths, &allowance, out));
}

/* An interpreter that has lost its files exits with 0, 1 or 2, which are verdicts to testlib. */
static void note_doubt(struct checker *checker, enum checker_answer answer)
{
	bool failed = answer == CHECKER_FAILS;
	checker->is_doubtful |= failed || spec_of(checker)->protocol == CHECKER_TESTLIB;
	if (!failed && checker->result.run.verdict != VERDICT_OK)
		return;
	run_result_copy(&checker->result.run, &checker->run, 0);
	if (failed)
		checker->result.run.verdict = VERDICT_RUNTIME_ERROR;
}

static enum sandbox_status read_ruling(struct checker *checker, struct checker_ruling *out)
{
	enum checker_protocol protocol = spec_of(checker)->protocol;
	bool has_feedback = protocol == CHECKER_KATTIS && checker->sandbox.connection.alive;
	CLEANUP(result_files_free) struct result_files feedback = { 0 };
	enum sandbox_status status = has_feedback ? collect(checker, true, &feedback) : SANDBOX_OK;
	/* A message that is too long must not cost the score. */
	if (status == SANDBOX_OK && feedback.truncated) {
		result_files_free(&feedback);
		status = collect(checker, false, &feedback);
	}
	if (status != SANDBOX_OK)
		return status;
	checker_read_ruling(protocol, &checker->run, &feedback, out);
	note_doubt(checker, out->answer);
	return SANDBOX_OK;
}

enum sandbox_status checker_judge(struct checker *checker, const struct spec_test *test,
				  const struct step_report *report, struct test_result *out,
				  struct checker_score *score)
{
	struct run_result *run = &out->run;
	bool interactive = spec_of(checker)->interactive;
	bool only_program_unstarted =
		report->outcome == STEP_NOT_STARTED && checker->report.outcome != STEP_NOT_STARTED;
	if (interactive ? only_program_unstarted : run->verdict != VERDICT_OK)
		return SANDBOX_OK;
	if (!interactive && report->stdout_cut) {
		run->verdict = VERDICT_WRONG_ANSWER;
		buf_printf(&out->message,
			   "the output is longer than the %" PRIu64
			   " bytes that are checked without output_limit_bytes",
			   spool_content(checker->spool_fd).file_len);
		return SANDBOX_OK;
	}
	CLEANUP(checker_ruling_free) struct checker_ruling ruling = { 0 };
	enum sandbox_status status = interactive ? SANDBOX_OK : run_checker(checker, test);
	if (status == SANDBOX_OK)
		status = read_ruling(checker, &ruling);
	if (status != SANDBOX_OK)
		return status;

	/* A plain checker is the case in which the program ended first, and well. */
	enum verdict verdict = interaction_verdict(
		&(struct interaction){ run->verdict, run->limit, ruling.answer, checker->run.limit,
				       checker->ended_first });
	if (verdict != run->verdict)
		run_result_overrule(run, verdict);
	if (verdict == VERDICT_CHECKER_ERROR)
		result_blame_checker(checker->program->result, &checker->run,
				     ruling.failure.message);
	/* If the program crashed, the interactor could only say that its output ended. */
	if (verdict == VERDICT_OK || verdict == VERDICT_WRONG_ANSWER ||
	    verdict == VERDICT_CHECKER_ERROR)
		buf_add_slice(&out->message, buf_slice(&ruling.message));
	if (verdict == VERDICT_OK)
		*score = ruling.score;
	return SANDBOX_OK;
}
