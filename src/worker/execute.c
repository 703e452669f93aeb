/* The phases of a job: prepare a sandbox, compile, run or test, and collect files. */
#include "worker/execute.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "worker/step.h"
#include "worker/work_folder.h"

/* However much the earlier tests printed, each later one may return this much of each stream. */
#define TEST_MIN_STREAM_BYTES (2 * KIB)
/* The job has a result already: its compilation failed. */
#define NOT_COMPILED (-ENOEXEC)
#define OUT_OF_MEMORY (-ENOSPC)

struct job {
	const struct job_request *request;
	struct job_result *result;
	struct link link;

	/* The work folder as compiled, once a second sandbox may need it. */
	struct buf archive;
	bool archived;
	uint64_t folder_bytes;

	size_t live_bytes, output_bytes; /* what is left of each budget */
	int64_t run_ns;
};

static void announce(const struct job *job, const char *status)
{
	const struct execute_hooks *hooks = job->link.hooks;
	if (hooks->status)
		hooks->status(hooks->context, status);
}

static bool runs_again(const struct job *job)
{
	return job->request->test_count > 1;
}

/* What the sandbox holds beside the program, which must not come out of the program's limit. */
static uint64_t held_bytes(const struct job *job, bool with_snapshot)
{
	const struct job_request *request = job->request;
	size_t input_bytes = request->test_count ? 0 : request->stdin_bytes.len;
	for (size_t i = 0; i < request->test_count; i++)
		input_bytes = MAX(input_bytes, request->tests[i].stdin_bytes.len);
	return job->folder_bytes * (with_snapshot ? 2 : 1) + input_bytes;
}

static int prepare_from_sources(struct job *job)
{
	job->folder_bytes = files_bytes(job->request);
	int rc =
		link_acquire(&job->link, job->request->memory_mb, held_bytes(job, runs_again(job)));
	if (rc < 0)
		return rc;
	files_queue(&job->link, job->request);
	return runs_again(job) ? files_seal(&job->link, true, &job->folder_bytes) : 0;
}

static int prepare_from_archive(struct job *job)
{
	int rc = link_acquire(&job->link, job->request->memory_mb, held_bytes(job, true));
	if (rc == 0)
		files_queue_archive(&job->link, buf_slice(&job->archive));
	return rc;
}

static void explain_compile_limit(struct run_result *compile, const struct language *language)
{
	struct buf *text = &compile->stderr_bytes;
	if ((compile->timeout || compile->oom) && text->len && text->data[text->len - 1] != '\n')
		buf_add_byte(text, '\n');
	if (compile->timeout)
		buf_printf(text, "compilation hit its time limit of %" PRId64 " ms\n",
			   language->compile_timeout_ms);
	if (compile->oom)
		buf_printf(text, "compilation hit its memory limit of %" PRId64 " MB\n",
			   language->compile_memory_mb);
}

static int reject_source(struct job *job)
{
	struct run_result *compile = &job->result->compile, *run = &job->result->run;
	explain_compile_limit(compile, job->link.language);
	compile->exit_code = compile->exit_code ? compile->exit_code : EXIT_FAILURE;
	compile->verdict = run->verdict = VERDICT_COMPILE_ERROR;
	run->exit_code = compile->exit_code;
	run->output_truncated = compile->output_truncated;
	buf_add_slice(&run->stderr_bytes, buf_slice(&compile->stderr_bytes));
	return NOT_COMPILED;
}

/* The result shows the first compilation. Another follows only the rare loss of a sandbox. */
static int compile(struct job *job)
{
	const struct language *language = job->link.language;
	int rc = link_acquire(&job->link, language->compile_memory_mb, files_bytes(job->request));
	if (rc < 0)
		return rc;
	files_queue(&job->link, job->request);

	bool first = !job->result->compiled;
	if (first)
		announce(job, "compiling");
	job->result->compiled = true;
	CLEANUP(run_result_free) struct run_result repeat = { 0 };
	struct run_result *run = first ? &job->result->compile : &repeat;
	struct run_order order = { .line = language->compile_command,
				   .wall_ms = language->compile_timeout_ms,
				   .memory_mb = language->compile_memory_mb };
	rc = run_in_sandbox(&job->link, &order, run, &(struct run_outcome){ 0 });
	if (rc < 0)
		return rc;
	bool failed = run->exit_code || run->timeout || run->oom;
	if (failed && first)
		return reject_source(job);
	if (failed || !job->link.alive)
		return error_set(job->link.err, EIO,
				 "the compiled program was lost with its sandbox");
	return files_seal(&job->link, runs_again(job), &job->folder_bytes);
}

static int archive(struct job *job)
{
	int rc = job->archived ? 0 : files_export(&job->link, &job->archive);
	job->archived = rc == 0;
	return rc;
}

static int prepare_by_compiling(struct job *job)
{
	int rc = compile(job);
	/* There, a test that runs out of memory takes the files with it; so may a lower limit. */
	if (rc == 0 && job->link.oom_is_fatal)
		rc = archive(job);
	if (rc < 0)
		return rc;
	rc = link_set_memory(&job->link, job->request->memory_mb, held_bytes(job, runs_again(job)));
	if (rc != -EIO)
		return rc;
	rc = archive(job);
	return rc < 0 ? rc : prepare_from_archive(job);
}

/* Afterwards there is a sandbox under the run's limits, with the files as compiled. */
static int prepare(struct job *job)
{
	if (job->link.alive) {
		files_queue_reset(&job->link);
		return 0;
	}
	if (job->archived)
		return prepare_from_archive(job);
	return job->link.language->compile_command[0] ? prepare_by_compiling(job)
						      : prepare_from_sources(job);
}

/* `test` is NULL for a plain run. */
static int run_and_judge(struct job *job, const struct job_test *test, struct run_result *run)
{
	const struct job_request *request = job->request;
	int64_t left_ms = test ? MAX(RESULT_MAX_RUN_MS - job->run_ns / NS_PER_MS, 1) : INT64_MAX;
	struct run_order order = {
		.line = request->language->run_command,
		.args = test ? test->args : &request->args,
		.input = test ? test->stdin_bytes : buf_slice(&request->stdin_bytes),
		.wall_ms = MIN(request->timeout_ms, left_ms),
		.memory_mb = request->memory_mb,
		.test = test ? (int)(test - request->tests) : -1,
		.live_bytes = &job->live_bytes,
	};
	struct run_outcome outcome;
	int rc = run_in_sandbox(&job->link, &order, run, &outcome);
	if (rc == 0 && !outcome.started && order.test > 0) {
		/* What the last test left in memory ended the sandbox, before this one ran. */
		*run = (struct run_result){ 0 };
		rc = prepare(job);
		if (rc == 0)
			rc = run_in_sandbox(&job->link, &order, run, &outcome);
	}
	job->run_ns += MAX(run->wall_ns, outcome.observed_ns);
	if (rc == 0)
		run_result_judge(run, request, test, outcome.stdout_cut);
	else
		run->verdict = rc == LINK_CANCELLED ? VERDICT_CANCELLED : VERDICT_INTERNAL_ERROR;
	return rc;
}

static void fit_test_output(struct job *job, size_t index)
{
	struct run_result *run = &job->result->tests[index].run;
	size_t later_tests = job->request->test_count - index - 1;
	run_result_cut(run, job->output_bytes / 2 - later_tests * TEST_MIN_STREAM_BYTES);
	job->output_bytes -= run->stdout_bytes.len + run->stderr_bytes.len;
}

static int run_test(struct job *job, size_t index)
{
	struct job_result *result = job->result;
	struct run_result *run = &result->tests[index].run;
	int rc = run_and_judge(job, &job->request->tests[index], run);
	if (result->run.verdict == VERDICT_OK || rc == LINK_CANCELLED)
		run_result_copy(&result->run, run);
	fit_test_output(job, index);

	const struct execute_hooks *hooks = job->link.hooks;
	if (rc == 0 && hooks->test)
		hooks->test(hooks->context, index, result);
	return rc;
}

static int run_tests(struct job *job)
{
	const struct job_request *request = job->request;
	job->live_bytes = job->output_bytes = RESULT_MAX_TESTS_OUTPUT_BYTES;
	for (size_t i = 0; i < request->test_count; i++) {
		int rc = i > 0 ? prepare(job) : 0;
		if (rc == 0)
			rc = run_test(job, i);
		if (rc < 0)
			return rc;
		/* Even past the budget the job must fail first, or skipping would pass it. */
		bool stop =
			request->stop_on_failure || job->run_ns >= RESULT_MAX_RUN_MS * NS_PER_MS;
		if (stop && job->result->run.verdict != VERDICT_OK)
			break;
	}
	return 0;
}

static int run_phases(struct job *job)
{
	int rc = prepare(job);
	if (rc < 0)
		return rc;
	announce(job, "running");
	rc = job->request->test_count ? run_tests(job)
				      : run_and_judge(job, NULL, &job->result->run);
	if (rc < 0 || !job->result->files_wanted)
		return rc;
	if (job->link.alive)
		return files_collect(&job->link, job->request, job->result);
	job->result->files_truncated = true;
	return 0;
}

/* The sandbox ended or fell silent between runs. If the job's files filled it, that is an OOM. */
static int explain_loss(struct link *link, const char *how)
{
	uint64_t oom_kills = link->usage.oom_kills;
	int rc = link_autopsy(link);
	if (rc < 0)
		return rc;
	if (link->usage.oom_kills > oom_kills)
		return OUT_OF_MEMORY;
	return error_set(link->err, EIO, "the sandbox %s between runs", how);
}

static void mark_killed(struct run_result *run, enum verdict verdict)
{
	run->verdict = verdict;
	run->oom = verdict == VERDICT_OOM;
	run->timeout = false;
	run->signal = SIGKILL;
	run->exit_code = 128 + SIGKILL;
}

/* Turns the errors that are a job's own into its result. */
static int conclude(struct link *link, int rc, struct job_result *result)
{
	if (rc < 0 && rc != NOT_COMPILED && rc != LINK_ENDED)
		link_kill(link);
	if (rc == LINK_ENDED || rc == LINK_SILENT)
		rc = explain_loss(link, rc == LINK_ENDED ? "ended" : "fell silent");
	link_close(link);

	if (rc == LINK_CANCELLED)
		mark_killed(&result->run, VERDICT_CANCELLED);
	else if (rc == OUT_OF_MEMORY)
		mark_killed(&result->run, VERDICT_OOM);
	else if (rc == LINK_BROKEN)
		result_fail(result, link->err->message);
	else if (rc != NOT_COMPILED)
		return rc;
	return 0;
}

static struct link new_link(struct launcher_client *launcher, const struct settings *settings,
			    const struct language *language, const struct execute_hooks *hooks,
			    struct error *err)
{
	static const struct execute_hooks no_hooks;
	return (struct link){ launcher, settings,
			      language, hooks ? hooks : &no_hooks,
			      err,	.ticked_ms = clock_ms(),
			      .fd = -1 };
}

int execute_job(struct launcher_client *launcher, const struct settings *settings,
		const struct job_request *request, const struct execute_hooks *hooks,
		struct job_result *out, struct error *err)
{
	out->files_wanted = request->output_files.count > 0;
	out->test_count = request->test_count;
	out->tests = request->test_count ? xcalloc(request->test_count, sizeof(*out->tests)) : NULL;
	for (size_t i = 0; i < request->test_count; i++)
		out->tests[i] = (struct test_result){ xstrdup(request->tests[i].name),
						      { .verdict = VERDICT_SKIPPED } };

	struct job job = { request, out,
			   new_link(launcher, settings, request->language, hooks, err),
			   .live_bytes = SIZE_MAX };
	int rc = conclude(&job.link, run_phases(&job), out);
	buf_free(&job.archive);
	return rc;
}

void execute_release(struct launcher_client *launcher)
{
	launcher_send(launcher, &(struct launcher_request){ LAUNCHER_RELEASE }, NULL);
}

int execute_shell(struct launcher_client *launcher, const struct settings *settings,
		  const struct language *language, const char *line,
		  const struct execute_hooks *hooks, struct job_result *out, struct error *err)
{
	struct link link = new_link(launcher, settings, language, hooks, err);
	struct run_order order = { .line = line,
				   .wall_ms = language->compile_timeout_ms,
				   .memory_mb = language->compile_memory_mb };
	int rc = link_acquire(&link, order.memory_mb, 0);
	if (rc == 0)
		rc = run_in_sandbox(&link, &order, &out->run, &(struct run_outcome){ 0 });
	if (rc == 0)
		run_result_judge(&out->run, NULL, NULL, false);
	rc = conclude(&link, rc, out);
	execute_release(launcher);
	return rc;
}
