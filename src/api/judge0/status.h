/* A job's state and verdict, as Judge0 tells them. */
#pragma once

#include "base/json.h"
#include "job/result/record.h"

enum judge0_status {
	JUDGE0_IN_QUEUE = 1,
	JUDGE0_PROCESSING,
	JUDGE0_ACCEPTED,
	JUDGE0_WRONG_ANSWER,
	JUDGE0_TIME_LIMIT,
	JUDGE0_COMPILATION_ERROR,
	JUDGE0_SIGSEGV,
	JUDGE0_SIGXFSZ,
	JUDGE0_SIGFPE,
	JUDGE0_SIGABRT,
	JUDGE0_NONZERO_EXIT,
	JUDGE0_OTHER_SIGNAL,
	JUDGE0_INTERNAL_ERROR,
	JUDGE0_EXEC_FORMAT_ERROR,
};

const char *judge0_status_description(enum judge0_status status);
/* {"id", "description"} */
cJSON *judge0_status_to_json(enum judge0_status status);

struct judge0_ending {
	enum judge0_status status;
	/* "" for none. */
	char message[512];
	/* The run that decided, which is the record's. NULL if the program did not run. */
	const struct run_result *run;
	int exit_code;
	/* 0 for none. */
	int signal;
};

struct judge0_ending judge0_ending_of(const struct job_record *record);
