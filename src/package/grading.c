#include "package/grading.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "package/yaml_values.h"

#define DEFAULT_MAX_SCORE 100

/* The legacy way: a default grader with flags, all of which are inherited. */

static const cJSON *inherited(const struct package *package, const struct package_group *group,
			      const char *key)
{
	while (group && !cJSON_HasObjectItem(group->settings, key))
		group = group->parent;
	/* The oldest packages have these keys in problem.yaml. */
	return group ? group->settings : json_get(package->metadata, "grading");
}

static void take_flag(struct package *package, struct package_group *group, const char *flag)
{
	static const char *const aggregates[] = { "sum", "min", "max" };
	for (size_t i = 0; i < ARRAY_SIZE(aggregates); i++) {
		if (strcmp(flag, aggregates[i]) == 0) {
			group->aggregate = aggregates[i];
			return;
		}
	}
	if (strcmp(flag, "no_errors") == 0)
		package_warn(package, "the grader flag no_errors is read as worst_error");
	if (strcmp(flag, "worst_error") == 0 || strcmp(flag, "no_errors") == 0)
		group->verdict = GROUP_WORST_ERROR;
	else if (strcmp(flag, "avg") == 0)
		group->aggregate = "avg_of_run";
	else if (strcmp(flag, "first_error") == 0)
		group->verdict = GROUP_FIRST_ERROR;
	else if (strcmp(flag, "always_accept") == 0)
		group->verdict = GROUP_ALWAYS_ACCEPT;
	else if (strcmp(flag, "accept_if_any_accepted") == 0)
		group->accept_if_any_accepted = true;
	else if (strcmp(flag, "ignore_sample") != 0)
		package_warn(package, "the unknown grader flag %s is ignored", flag);
}

static int read_range(struct package *package, const struct package_group *root, struct error *err)
{
	auto_strv struct strv words = { 0 };
	int rc = yaml_get_words(inherited(package, root, "range"), "range", &words, err);
	if (rc == 0 && words.count &&
	    (words.count != 2 ||
	     yaml_parse_number(words.items[package->minimizes ? 0 : 1], &package->full_score) < 0))
		return error_set(err, EINVAL, "range must be two numbers, such as 0 100");
	return rc;
}

static int read_legacy_group(struct package *package, struct package_group *group,
			     struct error *err)
{
	const char *on_reject = "break";
	auto_strv struct strv flags = { 0 };
	auto_strv struct strv root_flags = { 0 };
	group->verdict = GROUP_WORST_ERROR;
	if (yaml_get_text(inherited(package, group, "on_reject"), "on_reject", &on_reject, err) <
		    0 ||
	    yaml_get_words(inherited(package, group, "grader_flags"), "grader_flags", &flags, err) <
		    0 ||
	    yaml_get_words(package->groups[0]->settings, "grader_flags", &root_flags, err) < 0 ||
	    yaml_get_number(inherited(package, group, "accept_score"), "accept_score",
			    &group->points, err) < 0 ||
	    yaml_get_number(inherited(package, group, "reject_score"), "reject_score",
			    &group->failed_points, err) < 0)
		return -EINVAL;
	for (size_t i = 0; i < flags.count; i++)
		take_flag(package, group, flags.items[i]);

	/* The oldest packages say first_error and worst_error here. */
	group->stop_on_failure =
		strcasecmp(on_reject, "break") == 0 || strcmp(on_reject, "first_error") == 0;
	if (!group->stop_on_failure && strcasecmp(on_reject, "continue") != 0 &&
	    strcmp(on_reject, "worst_error") != 0 && strcmp(on_reject, "grade") != 0)
		return error_set(err, EINVAL, "on_reject must be break or continue, not \"%s\"",
				 on_reject);
	/* With no secret tests, the format's grader counts the samples after all. */
	group->is_ignored = strcasecmp(group->name, "sample") == 0 &&
			    strv_contains(&root_flags, "ignore_sample") &&
			    strncasecmp(package->tests[package->test_count - 1].name, "sample/",
					strlen("sample/")) != 0;
	package->needs_groups |= !group->stop_on_failure || group->is_ignored ||
				 group->accept_if_any_accepted ||
				 group->verdict == GROUP_ALWAYS_ACCEPT;
	return group->parent ? 0 : read_range(package, group, err);
}

/* The way of 2025-09: a group has a maximum, which its tests share. Nothing is inherited. */

static bool is_secret(const struct package_group *group)
{
	return strcasecmp(group->name, "secret") == 0;
}

/* The drafts had these keys under `scoring`, with other names. */
static const char *modern_text(const struct package_group *group, const char *key,
			       const char *draft_key, const char *fallback)
{
	return json_get_text(
		group->settings, key,
		json_get_text(json_get(group->settings, "scoring"), draft_key, fallback));
}

static int read_max_score(const struct package_group *group, double *out, struct error *err)
{
	const char *text = modern_text(group, "max_score", "score", NULL);
	*out = !text && is_secret(group) ? DEFAULT_MAX_SCORE : INFINITY;
	if (text && strcmp(text, "unbounded") != 0 &&
	    (yaml_parse_number(text, out) < 0 || *out < 0))
		return error_set(err, EINVAL,
				 "max_score must be a number from 0 or unbounded, not \"%s\"",
				 text);
	return 0;
}

static int read_requirements(const struct package *package, struct package_group *group,
			     struct error *err)
{
	auto_strv struct strv names = { 0 };
	int rc = yaml_get_words(group->settings, "require_pass", &names, err);
	for (size_t i = 0; rc == 0 && i < names.count; i++) {
		size_t at = 1;
		while (package->groups[at] != group &&
		       strcmp(package->groups[at]->name, names.items[i]) != 0)
			at++;
		if (package->groups[at] != group)
			strv_add(&group->required_groups, names.items[i]);
		/* A package need not have samples. */
		else if (strcmp(names.items[i], "sample") != 0)
			rc = error_set(err, EINVAL,
				       "require_pass names %s, which is no earlier group",
				       names.items[i]);
	}
	return rc;
}

static int read_modern_group(struct package *package, struct package_group *group,
			     struct error *err)
{
	group->stop_on_failure = !package->is_scoring;
	if (!package->is_scoring || !group->parent)
		return 0;
	group->points = 0;
	if (strcasecmp(group->name, "sample") == 0 || group->parent->is_ignored) {
		group->is_ignored = true;
		return 0;
	}
	int rc = read_max_score(group, &group->max_score, err);
	if (rc < 0)
		return rc;
	if (is_secret(group))
		package->full_score = group->max_score;
	const char *aggregation = modern_text(group, "score_aggregation", "aggregation",
					      is_secret(group) ? "sum" : "pass-fail");
	bool is_sum = strcmp(aggregation, "sum") == 0;
	group->is_pass_fail = strcmp(aggregation, "pass-fail") == 0;
	if (!group->is_pass_fail && !is_sum && strcmp(aggregation, "min") != 0)
		return error_set(err, EINVAL,
				 "score_aggregation must be pass-fail, sum or min, not \"%s\"",
				 aggregation);
	if (isinf(group->max_score) && group->parent->is_pass_fail)
		group->max_score = 0;
	if (isinf(group->max_score) && (group->is_pass_fail || isfinite(package->full_score)))
		return error_set(err, EINVAL, "the group needs a max_score");
	group->aggregate = is_sum ? "sum" : "min";
	/* After a failure, nothing can change the score of the other kinds. */
	group->stop_on_failure = !is_sum;
	if (isfinite(group->max_score) && !group->is_pass_fail && group->test_count)
		group->points = group->max_score / (is_sum ? (double)group->test_count : 1);
	return read_requirements(package, group, err);
}

static bool any_group_has(const struct package *package, const char *key)
{
	for (size_t i = 0; i < package->group_count; i++)
		if (json_get(package->groups[i]->settings, key))
			return true;
	return false;
}

/* Packages that state one version and have the keys of another go by their keys. */
static bool has_legacy_grading(const struct package *package)
{
	if (any_group_has(package, "max_score") || any_group_has(package, "score_aggregation"))
		return false;
	return package->is_legacy || any_group_has(package, "grader_flags") ||
	       any_group_has(package, "accept_score") || any_group_has(package, "on_reject");
}

int grading_read(struct package *package, struct error *err)
{
	bool is_legacy = has_legacy_grading(package);
	package->full_score = INFINITY;
	package->needs_groups = package->is_scoring;
	for (size_t i = 0; i < package->group_count; i++) {
		struct package_group *group = package->groups[i];
		const char *grader = json_get_text(group->settings, "grading", "default");
		group->aggregate = "sum";
		group->points = 1;
		group->max_score = INFINITY;
		int rc = 0;
		if (strcasecmp(grader, "default") != 0)
			rc = error_set(err, ENOTSUP, "custom graders are not supported");
		else if (json_get(group->settings, "static_validation_score"))
			rc = error_set(err, ENOTSUP, "static validators are not supported");
		else if (!package->is_plain_folder)
			rc = (is_legacy ? read_legacy_group : read_modern_group)(package, group,
										 err);
		if (rc < 0)
			return error_wrap(err, rc, "%s", group->settings_path);
	}
	return 0;
}
