#include "package/submissions.h"

#include <fnmatch.h>
#include <string.h>

#include "base/alloc.h"
#include "package/language.h"
#include "package/programs.h"
#include "package/yaml_values.h"

#define MAX_SUBMISSIONS 500
#define MAX_RULES 1000
#define MAX_GLOB_BYTES 255
#define MAX_EXPANDED_GLOBS 64

#define AC OUTCOME_AC
#define WA OUTCOME_WA
#define TLE OUTCOME_TLE
#define RTE OUTCOME_RTE

static const struct folder {
	const char *name;
	enum rule_kind kind;
	unsigned permitted;
	unsigned required;
	/* Not in the format, though packages have it. */
	bool is_stray;
} folders[] = {
	{ "accepted", RULE_EACH_TEST, AC, OUTCOME_ANY },
	{ "rejected", RULE_EACH_TEST, OUTCOME_ANY, WA | TLE | RTE },
	{ "brute_force", RULE_EACH_TEST, AC | TLE | RTE, TLE | RTE },
	{ "partially_accepted", RULE_PARTIAL_SCORE, OUTCOME_ANY, OUTCOME_ANY },
	{ "wrong_answer", RULE_VERDICT, AC | WA, WA },
	{ "time_limit_exceeded", RULE_VERDICT, AC | TLE, TLE },
	{ "run_time_error", RULE_VERDICT, AC | RTE, RTE },
	{ "runtime_error", RULE_VERDICT, AC | RTE, RTE, true },
	{ "memory_limit_exceeded", RULE_VERDICT, AC | RTE, RTE, true },
	{ "compile_error", RULE_COMPILE_ERROR, OUTCOME_ANY, OUTCOME_ANY, true },
	{ "compiler_error", RULE_COMPILE_ERROR, OUTCOME_ANY, OUTCOME_ANY, true },
};

/* Any other key of an entry in submissions.yaml is a glob of tests. */
static const char entry_keys[] = " language entrypoint authors model_solution permitted required"
				 " score message use_for_time_limit ";

bool submissions_glob_matches(const struct strv *globs, const char *path)
{
	for (size_t i = 0; i < globs->count; i++)
		if (fnmatch(globs->items[i], path, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
			return true;
	return false;
}

/* Adds a glob for each choice in braces, innermost first. */
static int expand_braces(const char *glob, struct strv *out, struct error *err)
{
	if (strlen(glob) > MAX_GLOB_BYTES || out->count == MAX_EXPANDED_GLOBS)
		return error_set(err, E2BIG, "the pattern is too long, or has more than %d choices",
				 MAX_EXPANDED_GLOBS);
	const char *close = strchr(glob, '}');
	const char *open = close ? memrchr(glob, '{', (size_t)(close - glob)) : NULL;
	if (!open) {
		struct slice whole = slice_of(glob);
		strv_add_slice(out, slice_at(whole, 0, whole.len - slice_ends_with(whole, "/")));
		return 0;
	}
	int rc = 0;
	for (const char *choice = open + 1; rc == 0 && choice <= close;) {
		int len = (int)strcspn(choice, ",}");
		auto_free char *expanded =
			xasprintf("%.*s%.*s%s", (int)(open - glob), glob, len, choice, close + 1);
		rc = expand_braces(expanded, out, err);
		choice += len + 1;
	}
	return rc;
}

static struct package_rule *add_rule(struct package *package)
{
	package->rules =
		xreallocarray(package->rules, package->rule_count + 1, sizeof(*package->rules));
	struct package_rule *rule = &package->rules[package->rule_count++];
	*rule = (struct package_rule){ .permitted = OUTCOME_ANY, .required = OUTCOME_ANY };
	return rule;
}

static void add_folder_rule(struct package *package, const struct folder *folder)
{
	struct package_rule *rule = add_rule(package);
	bool by_each_test = package_rules_cover_every_test(package);
	strv_add(&rule->submissions, folder->name);
	rule->kind = folder->kind == RULE_VERDICT && by_each_test ? RULE_EACH_TEST : folder->kind;
	rule->permitted = folder->permitted;
	rule->required = folder->required;
	rule->bounds_time_limit = rule->kind == RULE_EACH_TEST && !(rule->permitted & TLE);
}

static int read_outcomes(const cJSON *entry, const char *key, unsigned *out, struct error *err)
{
	static const char *const names[] = { "AC", "WA", "TLE", "RTE" };
	auto_strv struct strv words = { 0 };
	int rc = yaml_get_words(entry, key, &words, err);
	if (json_get(entry, key))
		*out = 0;
	for (size_t i = 0; rc == 0 && i < words.count; i++) {
		size_t bit = 0;
		while (bit < ARRAY_SIZE(names) &&
		       !slice_is_nocase(slice_of(words.items[i]), names[bit]))
			bit++;
		if (bit == ARRAY_SIZE(names))
			return error_set(err, EINVAL, "%s may hold AC, WA, TLE and RTE, not %s",
					 key, words.items[i]);
		*out |= 1U << bit;
	}
	return rc;
}

static int read_rule(struct package_rule *rule, const cJSON *entry, struct error *err)
{
	auto_strv struct strv score = { 0 };
	if (read_outcomes(entry, "permitted", &rule->permitted, err) < 0 ||
	    read_outcomes(entry, "required", &rule->required, err) < 0 ||
	    yaml_get_words(entry, "score", &score, err) < 0)
		return -EINVAL;
	rule->has_score = score.count > 0;
	if (rule->has_score &&
	    (score.count > 2 || yaml_parse_number(score.items[0], &rule->min_score) < 0 ||
	     yaml_parse_number(score.items[score.count - 1], &rule->max_score) < 0))
		return error_set(err, EINVAL, "score must be a number, or a list of two");
	if (json_get_text(entry, "message", NULL))
		rule->message = xstrdup(json_get_text(entry, "message", ""));
	if (json_get(entry, "permitted") || json_get(entry, "required"))
		rule->kind = RULE_EACH_TEST;

	struct slice use = slice_of(json_get_text(entry, "use_for_time_limit", ""));
	if (slice_is(use, "lower"))
		rule->permitted &= ~(unsigned)TLE;
	else if (slice_is(use, "upper"))
		rule->required = TLE;
	rule->bounds_time_limit = rule->kind == RULE_EACH_TEST && !(rule->permitted & TLE) &&
				  !slice_is_nocase(use, "false");
	return 0;
}

static void set_text(char **field, const char *text)
{
	if (!text)
		return;
	free(*field);
	*field = xstrdup(text);
}

/* An entry that is named as a folder changes that folder's rule. Any other adds one. */
static struct package_rule *rule_of_entry(struct package *package, const char *glob)
{
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (strcmp(glob, folders[i].name) == 0)
			return &package->rules[i];
	return add_rule(package);
}

static int read_entry(struct package *package, const cJSON *entry, struct error *err)
{
	auto_strv struct strv globs = { 0 };
	int rc = expand_braces(entry->string, &globs, err);
	if (rc < 0 || cJSON_IsNull(entry))
		return rc;
	if (!cJSON_IsObject(entry))
		return error_set(err, EINVAL, "it must hold keys, such as permitted");
	bool is_used = false;
	for (size_t i = 0; i < package->submission_count; i++) {
		struct package_submission *submission = &package->submissions[i];
		if (!submissions_glob_matches(&globs, submission->name))
			continue;
		is_used = true;
		set_text(&submission->program.language, json_get_text(entry, "language", NULL));
		set_text(&submission->program.entry, json_get_text(entry, "entrypoint", NULL));
	}
	if (!is_used)
		package_warn(package, "submissions.yaml: %s matches no submission", entry->string);

	struct package_rule *rule = rule_of_entry(package, entry->string);
	if (!rule->submissions.count)
		strv_add_all(&rule->submissions, &globs);
	rc = read_rule(rule, entry, err);
	for (const cJSON *part = entry->child; rc == 0 && part; part = part->next) {
		if (package->rule_count > MAX_RULES)
			return error_set(err, E2BIG, "there are more than %d rules", MAX_RULES);
		if (yaml_key_is_known(part->string, entry_keys))
			continue;
		if (!cJSON_IsObject(part)) {
			package_warn(package, "submissions.yaml: the unknown key %s is ignored",
				     part->string);
			continue;
		}
		rule = add_rule(package);
		strv_add_all(&rule->submissions, &globs);
		rc = expand_braces(part->string, &rule->tests, err);
		if (rc == 0)
			rc = read_rule(rule, part, err);
	}
	return rc;
}

static int read_yaml(struct package *package, const struct node *file, struct error *err)
{
	auto_json cJSON *entries = NULL;
	int rc = yaml_read_file(package, file, &entries, err);
	const cJSON *entry;
	cJSON_ArrayForEach(entry, entries) {
		rc = read_entry(package, entry, err);
		if (rc < 0)
			return error_wrap(err, rc, "submissions.yaml: %s", entry->string);
	}
	return rc;
}

static int add_submission(struct package *package, const char *prefix, const struct node *folder,
			  size_t index, struct error *err)
{
	if (package->submission_count == MAX_SUBMISSIONS)
		return error_set(err, E2BIG, "there are more than %d submissions", MAX_SUBMISSIONS);
	package->submissions = xreallocarray(package->submissions, package->submission_count + 1,
					     sizeof(*package->submissions));
	struct package_submission *submission = &package->submissions[package->submission_count++];
	const char *name = folder->children[index]->name;
	*submission = (struct package_submission){ xasprintf("%s%s", prefix, name) };
	int rc = programs_list_files(node_at(folder, index), name, &submission->program.files, err);
	return rc < 0 ? error_wrap(err, rc, "submissions/%s", submission->name) : 0;
}

static int list_submissions(struct package *package, const struct node *top, struct error *err)
{
	int rc = 0;
	for (size_t i = 0; rc == 0 && i < top->child_count; i++) {
		const struct node *folder = node_at(top, i);
		const char *name = top->children[i]->name;
		auto_free char *prefix = xasprintf("%s/", name);
		if (folder->kind == NODE_FILE && language_of_path(name))
			rc = add_submission(package, "", top, i, err);
		for (size_t at = 0; rc == 0 && at < folder->child_count; at++)
			rc = add_submission(package, prefix, folder, at, err);
	}
	return rc;
}

int submissions_read(struct package *package, struct error *err)
{
	struct node *top;
	int rc = tree_find(&package->tree, "submissions", &top, err);
	if (rc < 0 || !top)
		return rc;
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		add_folder_rule(package, &folders[i]);
		if (folders[i].is_stray && node_child(top, folders[i].name, NODE_FOLDER))
			package_warn(package,
				     "submissions/%s is not a folder of the format; it is "
				     "taken at its word",
				     folders[i].name);
	}
	rc = list_submissions(package, top, err);
	const struct node *file = node_child(top, "submissions.yaml", NODE_FILE);
	if (rc == 0 && file)
		rc = read_yaml(package, file, err);
	for (size_t i = 0; rc == 0 && i < package->submission_count; i++)
		rc = language_detect(&package->tree, &package->submissions[i].program, err);
	return rc;
}
