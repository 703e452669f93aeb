/*
 * How a group of tests is run and scored. A group's members are its own tests and the groups
 * directly below it: "a/b" is a member of "a", and "a" of "", which is the whole job.
 */
#pragma once

#include "base/json.h"

/* No score or points may be further from 0, so that any sum of them is finite. */
#define SCORE_MAX 1e15

/* A score that may be absent. */
struct score {
	bool given;
	double value;
};

/* Reads a field as base/field.h does. */
int score_read(const cJSON *value, const char *name, struct score *out, struct error *err);

enum aggregate {
	AGGREGATE_SUM,
	AGGREGATE_MIN,
	AGGREGATE_MAX,
	/* Over all members. One that was skipped counts as 0. */
	AGGREGATE_AVG,
	/* Without the members that the group's stop_on_failure skipped. */
	AGGREGATE_AVG_OF_RUN,
};
/* By their enum's order, and ending with NULL. */
extern const char *const aggregate_names[];

/* Which of its members' verdicts a group takes. */
enum verdict_rule {
	RULE_FIRST_ERROR,
	RULE_WORST_ERROR,
	RULE_ALWAYS_ACCEPT,
};
extern const char *const verdict_rule_names[];

struct spec_group {
	char *name;
	enum aggregate aggregate;
	enum verdict_rule verdict_rule;
	bool accept_if_any_accepted;
	/* Its other members are skipped once one has failed. */
	bool stop_on_failure;
	/* Its parent takes neither its verdict nor its score. */
	bool ignored;
	/* The groups that must have passed, or else this one is skipped. */
	struct strv required;
	/* In place of the aggregate, when it passes and when it fails. */
	struct score points;
	struct score failed_points;
	/* A higher score is the checker's fault. */
	struct score max_score;
};

/* Those that have rules of their own. A test may name any other, which then has the defaults. */
struct spec_groups {
	struct spec_group *items;
	size_t count;
};
