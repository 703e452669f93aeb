/* Judging a package's own submissions: to derive its time limit, and to verify it. */
#pragma once

#include "client/problem/options.h"
#include "client/problem/server.h"
#include "client/problem/upload.h"

/* What became of one of the package's submissions. */
struct trial_row {
	const struct package_submission *submission;
	/* Why it is not judged, or NULL. */
	char *skipped;
	/* Once it was judged: the result, or else the server's reason for refusing it. */
	cJSON *result;
	char *refusal;
	/* Whether none of the others was with the server at the same time. */
	bool ran_alone;
};

struct trial {
	struct server *server;
	const struct problem_options *options;
	struct package *package;
	struct upload_counts uploaded;
	/* One for each of the package's submissions. */
	struct trial_row *rows;
	/* 0 if each language keeps its default. */
	double time_limit_seconds;
	/* The limit and where it comes from, for the user. */
	struct buf time_limit_text;
	/* The stored problem that the submissions are judged against, while there is one. */
	char *problem;
};

/* Reads and uploads the package that the options name. Free the trial whatever the outcome. */
int trial_open(struct trial *trial, struct server *server, const struct problem_options *options,
	       struct error *err);
void trial_free(struct trial *trial);

/* Takes the limit that is given or stated, else derives it. */
int trial_find_time_limit(struct trial *trial, struct error *err);
/* Then judges every submission that is not skipped. */
int trial_judge_all(struct trial *trial, struct error *err);

/* Whether a row that was judged got what the package says. If not, adds the reason to `why`. */
bool trial_row_agrees(const struct trial *trial, const struct trial_row *row, struct buf *why);
/* The CPU time of a result's slowest test. */
double trial_slowest_seconds(const cJSON *result);
/* Prints a warning for each row that was judged and does not agree. */
void trial_warn_of_mismatches(const struct trial *trial);
