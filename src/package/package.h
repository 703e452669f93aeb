/*
 * A problem as the Kattis problem package format describes it: `legacy` or `2025-09`, or a plain
 * folder of inputs and answers. A package is untrusted. Nothing of it is run here.
 */
#pragma once

#include "base/json.h"
#include "package/tree.h"

/* Files of the package under the paths that they get in a sandbox. */
struct package_files {
	struct strv paths;
	struct node **nodes;
};

struct package_program {
	struct package_files files;
	/* The format's code, such as "python3"; NULL if the files do not tell. */
	char *language;
	/* NULL leaves the choice to the server. */
	char *entry;
	/* A validator that brings scripts of these names. */
	bool has_build_script;
	bool has_run_script;
};

enum group_verdict {
	GROUP_FIRST_ERROR,
	GROUP_WORST_ERROR,
	GROUP_ALWAYS_ACCEPT,
};

struct package_group {
	/* Its path below data/, which itself is "". */
	char *name;
	/* NULL for data/ itself. */
	struct package_group *parent;
	/* What its own YAML file says, or NULL if it has none; and that file's path. */
	cJSON *settings;
	char *settings_path;
	/* Its own, not those of its subgroups. */
	size_t test_count;

	/* "sum", "min", "max" or "avg_of_run", as in the API. */
	const char *aggregate;
	enum group_verdict verdict;
	bool accept_if_any_accepted;
	bool stop_on_failure;
	/* Its tests run, but change neither its parent's score nor its verdict. */
	bool is_ignored;
	struct strv required_groups;
	/* What each of its tests is worth when it passes, and when it fails. */
	double points;
	double failed_points;
	/* Infinite if there is none. With `is_pass_fail`, its score if all its tests pass. */
	double max_score;
	bool is_pass_fail;
};

struct package_test {
	/* Its path below data/, without ".in". */
	char *name;
	struct package_group *group;
	struct node *input;
	struct node *answer;
	struct package_files files;
	struct strv args;
	struct strv validator_args;
};

/* The format's verdicts of a test, as bits of a set. */
enum outcome {
	OUTCOME_AC = 1,
	OUTCOME_WA = 2,
	OUTCOME_TLE = 4,
	OUTCOME_RTE = 8,
	OUTCOME_ANY = 15,
};

enum rule_kind {
	/* `permitted` and `required` hold for the single tests, as in `2025-09`. */
	RULE_EACH_TEST,
	/* The submission's verdict is one of `required`, as in `legacy`. */
	RULE_VERDICT,
	RULE_PARTIAL_SCORE,
	RULE_COMPILE_ERROR,
};

/* What a folder of submissions/, or an entry of submissions.yaml, asks of a submission. */
struct package_rule {
	enum rule_kind kind;
	/* Globs, with their braces expanded. With no glob for tests, it is about all of them. */
	struct strv submissions;
	struct strv tests;
	unsigned permitted;
	unsigned required;
	bool has_score;
	double min_score;
	double max_score;
	char *message;
	/* Whether the time limit must leave room for these tests' times. */
	bool bounds_time_limit;
};

struct package_submission {
	/* Its path below submissions/. */
	char *name;
	struct package_program program;
};

struct package_include {
	/* The format's code, or "default". */
	char *language;
	struct package_files files;
};

/* A limit that the package does not state is 0. */
struct package_limits {
	double time_seconds;
	double memory_mb;
	double output_mb;
	double validation_seconds;
	double validation_memory_mb;
	/* These two have the format's defaults. */
	double time_multiplier;
	double time_resolution_seconds;
};

struct package {
	struct tree tree;
	/* The name of its folder or zip. */
	char *name;
	/* Each way in which it strays from the format, for the user. */
	struct strv warnings;

	bool is_plain_folder;
	bool is_legacy;
	/* A draft of `2025-09`. Tools read those as they read `legacy` where the two differ. */
	bool is_draft;
	bool is_scoring;
	bool is_interactive;
	/* The lower score is the better. */
	bool minimizes;
	/* problem.yaml. */
	cJSON *metadata;
	struct package_limits limits;
	/* The file that states the time limit, if one does. */
	const char *time_limit_source;
	/* The format's codes; empty allows all. */
	struct strv languages;

	/* Each comes before its subgroups, and the first is data/ itself. */
	struct package_group **groups;
	size_t group_count;
	/* If not, all that matters is whether judging stops at the first failure. */
	bool needs_groups;
	/* The best score; infinite if there is none. */
	double full_score;
	/* In the order in which they run. */
	struct package_test *tests;
	size_t test_count;

	/* Without files if the format's default validator is used. */
	struct package_program validator;
	struct package_include *includes;
	size_t include_count;
	/* How much of those two was read, to bound it. */
	size_t source_bytes;

	struct package_submission *submissions;
	size_t submission_count;
	struct package_rule *rules;
	size_t rule_count;

	/* Each file that the stored problem needs, once. */
	struct node **contents;
	size_t content_count;
};

void package_free(struct package *package);
void package_group_free(struct package_group *group);

/* Since `2025-09`, a submission's folder says what each of its tests may get, samples too. */
static inline bool package_rules_cover_every_test(const struct package *package)
{
	return !package->is_legacy && !package->is_draft;
}

/* Keeps the first few dozen warnings, each once. */
void package_warn(struct package *package, const char *format, ...) PRINTF_LIKE(2, 3);
void package_add_content(struct package *package, struct node *file);

void package_files_add(struct package_files *files, const char *path, struct node *file);
/* Adds all that is below the folder, with `prefix` before each path. */
int package_files_add_folder(struct package_files *files, const struct node *folder,
			     const char *prefix, struct error *err);
