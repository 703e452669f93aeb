/*
 * A job's checker or interactor. It has a sandbox of its own, which serves all of the job's tests,
 * and is the only one that ever holds an answer.
 */
#pragma once

#include "judge/test_plan.h"
#include "worker/attempt/job_sandbox.h"

/* Must not move in memory. */
struct checker {
	struct job_sandbox sandbox;
	/* The sandbox of the program that it judges, which has the job's spec and result. */
	struct job_sandbox *program;
	/* Its compilation, and the run that says most about its language: see blame_check(). */
	struct job_result result;
	/* A broken language could have caused one of its answers. */
	bool is_doubtful;

	/* The program's output, or -1. */
	int spool_fd;
	/* A test's files have gone into the sandbox since it was prepared. */
	bool is_used;
	/* Of its run for the present test. */
	struct run_result run;
	struct step_report report;
	bool ended_first;
};

/*
 * Lowers the checker's memory limit to what the worker has beside the program and a test's files.
 * -E2BIG if that is too little for any checker.
 */
int checker_fit_memory(struct job_spec *spec, const struct settings *settings, struct error *err);

/*
 * `connection` is a new one for the checker's language and role. Call this before `program` has a
 * sandbox, since the memory of both is admitted then.
 */
void checker_plan(struct checker *checker, struct sandbox_connection connection,
		  struct job_sandbox *program);
/* Leaves its sandbox for the launcher to destroy. */
void checker_free(struct checker *checker);

/* Compiles it. If that fails, the status is SANDBOX_OK and the job's verdict `checker_error`. */
enum sandbox_status checker_start(struct checker *checker);

/*
 * Runs the job's program for a test, as job_sandbox_run() does. Its output is kept for the checker,
 * or goes to the interactor.
 */
enum sandbox_status checker_run_program(struct checker *checker, const struct spec_test *test,
					struct step step, struct run_result *run,
					struct step_report *report);

/*
 * For that run, once judge_step() has judged it: gives the test its verdict, message and score. A
 * `checker_error` becomes the job's too.
 */
enum sandbox_status checker_judge(struct checker *checker, const struct spec_test *test,
				  const struct step_report *report, struct test_result *out,
				  struct checker_score *score);
