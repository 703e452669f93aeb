#include "job/features.h"

#include <string.h>

static bool needs_limits(const struct job_spec *spec, const struct language *language)
{
	struct limits plain = limits_default(language);
	struct limits limits = spec->limits;
	limits_clamp(&limits, &plain);
	if (memcmp(&limits, &spec->limits, sizeof(limits)) != 0 ||
	    limits.stack_mb != plain.stack_mb)
		return true;
	for (size_t i = 0; i < spec->tests.count; i++)
		if (memcmp(&limits, &spec->tests.items[i].limits, sizeof(limits)) != 0)
			return true;
	return false;
}

static bool needs_program(const struct job_spec *spec, const struct language *language)
{
	return !spec->entry || strcmp(spec->entry, language->filename) != 0 ||
	       spec->compile_command || spec->run_command || spec->compile_args.count ||
	       spec->interpreter_args.count || spec->env.count || spec->compile_only.count ||
	       spec->merge_stderr || spec->fully_buffered;
}

static bool needs_archive(const struct job_spec *spec, UNUSED const struct language *language)
{
	return spec->archive.len;
}

static bool needs_tests(const struct job_spec *spec, UNUSED const struct language *language)
{
	for (size_t i = 0; i < spec->tests.count; i++)
		if (spec->tests.items[i].files.count || spec->output_files.count)
			return true;
	return spec->comparison.ignore_case || spec->return_output != RETURN_ALL;
}

static const struct {
	const char *name;
	/* NULL if only the front end can tell. */
	bool (*needed)(const struct job_spec *spec, const struct language *language);
} features[] = {
	{ FEATURE_SPEC, NULL },
	{ FEATURE_LIMITS, needs_limits },
	{ FEATURE_PROGRAM, needs_program },
	{ FEATURE_ARCHIVE, needs_archive },
	{ FEATURE_TESTS, needs_tests },
};

void features_supported(struct strv *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		strv_add(out, features[i].name);
}

void features_note_needs(struct job_spec *spec, const struct language *language)
{
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		if (features[i].needed && features[i].needed(spec, language))
			spec_need_feature(spec, features[i].name);
}
