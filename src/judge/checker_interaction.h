/* Who is to blame when a program and an interactor have run side by side. */
#pragma once

#include "judge/checker_protocol.h"

struct interaction {
	/* The program's, as judge_step() gave them. */
	enum verdict verdict;
	enum passed_limit limit;
	/* The interactor's. */
	enum checker_answer answer;
	bool interactor_passed_limit;
	bool interactor_ended_first;
};

/* The test's verdict: the program's own, `wrong_answer` or `checker_error`. */
enum verdict interaction_verdict(const struct interaction *interaction);
