/* How a checker is called by each protocol, and what its end means. */
#pragma once

#include "base/error.h"
#include "judge/test_plan.h"

/* In the checker's work folder. It is empty when a run starts. */
#define CHECKER_FEEDBACK_FOLDER "cee-feedback"
#define CHECKER_MESSAGE_FILE CHECKER_FEEDBACK_FOLDER "/judgemessage.txt"
#define CHECKER_SCORE_FILE CHECKER_FEEDBACK_FOLDER "/score.txt"
#define CHECKER_MULTIPLIER_FILE CHECKER_FEEDBACK_FOLDER "/score_multiplier.txt"

/* Where a test's files are in the checker's sandbox. */
struct checker_paths {
	const char *input, *answer, *output, *feedback_folder;
};

/* Adds the arguments that come before the checker's own. */
void checker_add_args(enum checker_protocol protocol, const struct checker_paths *paths,
		      struct strv *args);

enum checker_answer {
	CHECKER_ACCEPTS,
	CHECKER_REJECTS,
	CHECKER_FAILS,
};

/* For a run of the checker that judge_step() has judged. A bad score may yet make it fail. */
enum checker_answer checker_answer_of(enum checker_protocol protocol, const struct run_result *run);

/* What a checker made of one test. Starts zeroed. */
struct checker_ruling {
	enum checker_answer answer;
	struct checker_score score;
	struct buf message;
	/* If it fails: a sentence that quotes nothing of what it printed, which may be secret. */
	struct error failure;
};

void checker_ruling_free(struct checker_ruling *ruling);

/* `feedback` has those of the three files above that the run left. */
void checker_read_ruling(enum checker_protocol protocol, const struct run_result *run,
			 const struct result_files *feedback, struct checker_ruling *out);
