#include "package/metadata.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/utf8.h"
#include "package/content.h"
#include "package/yaml_values.h"

#define MAX_SMALL_FILE_BYTES (64 * KIB)
#define MAX_CONSTANTS 256
#define MAX_LIMIT 1e6

static const char known_keys[] =
	" problem_format_version type name uuid version author credits source source_url license"
	" rights_owner embargo_until limits validation validator_flags grading scoring keywords"
	" languages allow_file_writing constants ";
static const char known_limits[] =
	" time_limit time_multiplier time_multipliers time_safety_margin time_resolution memory"
	" output code compilation_time compilation_memory validation_time validation_memory"
	" validation_output validation_passes ";

static int read_version(struct package *package, struct error *err)
{
	const char *version = "legacy";
	int rc = yaml_get_text(package->metadata, "problem_format_version", &version, err);
	package->is_legacy = strcmp(version, "legacy") == 0 || strcmp(version, "legacy-icpc") == 0;
	package->is_draft = strcmp(version, "draft") == 0 || strcmp(version, "2023-07") == 0 ||
			    strcmp(version, "2023-07-draft") == 0;
	if (!package->is_legacy && !package->is_draft && strcmp(version, "2025-09") != 0 &&
	    strcmp(version, "2025-09-draft") != 0)
		return error_set(err, ENOTSUP,
				 "the format %s is not supported, only legacy and 2025-09",
				 version);
	return rc;
}

/* `type` and `validation` share these words, as the drafts moved them from one to the other. */
static int read_kind(struct package *package, const char *key, struct error *err)
{
	auto_strv struct strv words = { 0 };
	int rc = yaml_get_words(package->metadata, key, &words, err);
	for (size_t i = 0; rc == 0 && i < words.count; i++) {
		struct slice word = slice_of(words.items[i]);
		if (slice_is_nocase(word, "scoring"))
			package->is_scoring = true;
		else if (slice_is_nocase(word, "interactive"))
			package->is_interactive = true;
		else if (!slice_is_nocase(word, "pass-fail") && !slice_is_nocase(word, "default") &&
			 !slice_is_nocase(word, "custom") && !slice_is_nocase(word, "score"))
			rc = error_set(err, ENOTSUP, "%s problems are not supported (%s)",
				       words.items[i], key);
	}
	return rc;
}

static int read_limit(const cJSON *map, const char *key, double *out, struct error *err)
{
	int rc = yaml_get_number(map, key, out, err);
	if (rc == 0 && json_get(map, key) && (*out < 1 / MAX_LIMIT || *out > MAX_LIMIT))
		return error_set(err, EINVAL, "%s must be above 0 and at most %.0f", key,
				 MAX_LIMIT);
	return rc;
}

static int read_limits(struct package *package, struct error *err)
{
	struct package_limits *out = &package->limits;
	const cJSON *limits = json_get(package->metadata, "limits");
	if (limits && !cJSON_IsObject(limits))
		return error_set(err, EINVAL, "limits must hold keys, such as memory");
	yaml_warn_of_unknown_keys(package, "problem.yaml: limits", limits, known_limits);
	out->time_multiplier = package->is_legacy ? 5 : 2;
	out->time_resolution_seconds = 1;
	const struct {
		const cJSON *map;
		const char *key;
		double *out;
	} keys[] = {
		{ limits, "time_limit", &out->time_seconds },
		{ limits, "time_multiplier", &out->time_multiplier },
		{ json_get(limits, "time_multipliers"), "ac_to_time_limit", &out->time_multiplier },
		{ limits, "time_resolution", &out->time_resolution_seconds },
		{ limits, "memory", &out->memory_mb },
		{ limits, "output", &out->output_mb },
		{ limits, "validation_time", &out->validation_seconds },
		{ limits, "validation_memory", &out->validation_memory_mb },
	};
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (read_limit(keys[i].map, keys[i].key, keys[i].out, err) < 0)
			return -EINVAL;
	if (out->time_seconds > 0)
		package->time_limit_source = "problem.yaml";

	static const char *const unapplied[] = { "code", "compilation_time", "compilation_memory",
						 "validation_output" };
	for (size_t i = 0; i < ARRAY_SIZE(unapplied); i++)
		if (json_get(limits, unapplied[i]))
			package_warn(package,
				     "problem.yaml: the server's own limit stands in for %s",
				     unapplied[i]);
	return 0;
}

static int read_keys(struct package *package, struct error *err)
{
	const cJSON *metadata = package->metadata;
	yaml_warn_of_unknown_keys(package, "problem.yaml", metadata, known_keys);
	if (cJSON_GetArraySize(json_get(metadata, "constants")) > MAX_CONSTANTS)
		return error_set(err, E2BIG, "there are more than %d constants", MAX_CONSTANTS);
	int rc = read_version(package, err);
	if (rc == 0)
		rc = read_kind(package, "type", err);
	if (rc == 0)
		rc = read_kind(package, "validation", err);
	if (rc == 0 && strcmp(json_get_text(metadata, "languages", ""), "all") != 0)
		rc = yaml_get_words(metadata, "languages", &package->languages, err);
	const cJSON *grading =
		json_get(metadata, json_get(metadata, "grading") ? "grading" : "scoring");
	package->minimizes = strcmp(json_get_text(grading, "objective", ""), "min") == 0;
	return rc < 0 ? rc : read_limits(package, err);
}

/* Leaves `out` empty if the package has no such file. */
static int load_small_file(struct package *package, const char *name, struct buf *out,
			   struct error *err)
{
	struct node *file;
	int rc = tree_find(&package->tree, name, &file, err);
	if (rc < 0 || !file || file->kind != NODE_FILE)
		return rc;
	rc = content_load(&package->tree, file, MAX_SMALL_FILE_BYTES, out, err);
	if (utf8_is_wide(buf_slice(out)))
		return error_set(err, EINVAL, "%s is UTF-16; save it as UTF-8", name);
	if (slice_starts_with(buf_slice(out), UTF8_BOM))
		buf_consume(out, strlen(UTF8_BOM));
	return rc;
}

static int take_time_limit(struct package *package, const char *file, struct slice value,
			   struct error *err)
{
	if (package->time_limit_source || value.len == 0)
		return 0;
	auto_free char *text = slice_dup(value);
	double *seconds = &package->limits.time_seconds;
	if (yaml_parse_number(text, seconds) < 0 || *seconds <= 0 || *seconds > MAX_LIMIT)
		return error_set(err, EINVAL,
				 "%s: the time limit must be seconds, such as 2 or 1.5, not \"%s\"",
				 file, text);
	package->time_limit_source = file;
	return 0;
}

/* The value of a line `key = value`, `key = 'value'` or `key = "value"`. */
static struct slice ini_value(struct slice text, const char *key)
{
	struct slice line, name, found = { 0 };
	while (slice_split(&text, '\n', &line)) {
		if (!slice_split(&line, '=', &name) || !slice_is_nocase(slice_trim(name), key))
			continue;
		struct slice value = slice_trim(line);
		char end = ';';
		if (slice_starts_with(value, "'") || slice_starts_with(value, "\"")) {
			end = value.data[0];
			slice_skip(&value, 1);
		}
		slice_split(&value, end, &found);
	}
	return slice_trim(found);
}

static int read_other_judges_files(struct package *package, struct error *err)
{
	static const char ini_name[] = "domjudge-problem.ini";
	auto_buf struct buf limit = { 0 };
	auto_buf struct buf ini = { 0 };
	int rc = load_small_file(package, ".timelimit", &limit, err);
	if (rc == 0)
		rc = take_time_limit(package, ".timelimit", slice_trim(buf_slice(&limit)), err);
	if (rc == 0)
		rc = load_small_file(package, ini_name, &ini, err);
	if (rc == 0)
		rc = take_time_limit(package, ini_name, ini_value(buf_slice(&ini), "timelimit"),
				     err);
	static const char *const programs[] = { "special_compare", "special_run" };
	for (size_t i = 0; rc == 0 && i < ARRAY_SIZE(programs); i++)
		if (ini_value(buf_slice(&ini), programs[i]).len &&
		    !json_get(package->metadata, "validation") && package->is_legacy)
			rc = error_set(
				err, ENOTSUP,
				"%s: %s is not supported: it names a program outside the package",
				ini_name, programs[i]);
	return rc;
}

int metadata_read(struct package *package, struct error *err)
{
	struct node *file;
	int rc = tree_find(&package->tree, "problem.yaml", &file, err);
	if (rc == 0 && file && file->kind == NODE_FILE)
		rc = yaml_read_file(package, file, &package->metadata, err);
	if (rc < 0)
		return rc;
	rc = read_keys(package, err);
	return rc < 0 ? error_wrap(err, rc, "problem.yaml") : read_other_judges_files(package, err);
}
