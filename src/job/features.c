#include "job/features.h"

#include <string.h>

#include "base/alloc.h"
#include "base/utf8.h"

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

static bool needs_steps(const struct job_spec *spec, UNUSED const struct language *language)
{
	const struct spec_steps *steps = &spec->steps;
	return steps->compile_wall_ms || steps->compile_cpu_ms || steps->compile_memory_mb ||
	       steps->compile_stderr_fails || steps->cpu_grace_ms || steps->kept_stream_bytes ||
	       steps->limits_each_stream || steps->keeps_stream_order || steps->exact_sources ||
	       spec->comparison.only_lf_ends_lines;
}

static bool needs_archive(const struct job_spec *spec, UNUSED const struct language *language)
{
	return spec->archive.len;
}

static bool needs_tests(const struct job_spec *spec, UNUSED const struct language *language)
{
	for (size_t i = 0; i < spec->tests.count; i++)
		if (spec->tests.items[i].files.count)
			return true;
	return (spec->tests.count && spec->output_files.count) || spec->comparison.ignore_case ||
	       spec->return_output != RETURN_ALL;
}

static bool needs_blobs(const struct job_spec *spec, UNUSED const struct language *language)
{
	auto_strv struct strv blobs = { 0 };
	spec_list_blobs(spec, &blobs);
	return blobs.count;
}

static bool needs_kattis(const struct job_spec *spec, UNUSED const struct language *language)
{
	return spec->comparison.mode == COMPARE_KATTIS;
}

static bool needs_checker(const struct job_spec *spec, UNUSED const struct language *language)
{
	return spec->checker.program;
}

static bool needs_interactor(const struct job_spec *spec, UNUSED const struct language *language)
{
	return spec->checker.interactive;
}

static bool needs_scores(const struct job_spec *spec, UNUSED const struct language *language)
{
	return spec_has_scoring_rules(spec) || spec->problem.name || spec->problem.hides_tests ||
	       spec->tests.count > SPEC_MAX_REQUEST_TESTS;
}

static bool needs_callback(const struct job_spec *spec, UNUSED const struct language *language)
{
	return spec->callback.url;
}

static bool needs_report(const struct job_spec *spec, UNUSED const struct language *language)
{
	return spec->report;
}

static bool needs_live_input(const struct job_spec *spec, UNUSED const struct language *language)
{
	return spec->stdin_open;
}

static const struct feature {
	const char *name;
	/* NULL if only the front end can tell. */
	bool (*needed)(const struct job_spec *spec, const struct language *language);
	/* `needed` takes no language, and a spec that leaves the feature out is refused. */
	bool checked;
} features[] = {
	{ FEATURE_SPEC, NULL },
	{ FEATURE_LIMITS, needs_limits },
	{ FEATURE_PROGRAM, needs_program },
	{ FEATURE_STEPS, needs_steps, .checked = true },
	{ FEATURE_ARCHIVE, needs_archive },
	{ FEATURE_TESTS, needs_tests },
	{ FEATURE_CALLBACK, needs_callback },
	{ FEATURE_BLOBS, needs_blobs, .checked = true },
	{ FEATURE_KATTIS, needs_kattis, .checked = true },
	{ FEATURE_CHECKER, needs_checker, .checked = true },
	{ FEATURE_INTERACTOR, needs_interactor, .checked = true },
	{ FEATURE_SCORES, needs_scores, .checked = true },
	{ FEATURE_REPORT, needs_report, .checked = true },
	{ FEATURE_LIVE_INPUT, needs_live_input, .checked = true },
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
	const struct job_spec *checker = spec->checker.program;
	if (checker && strcmp(checker->language, spec->language) != 0) {
		auto_free char *name = xasprintf(FEATURE_LANGUAGE_PREFIX "%s", checker->language);
		spec_need_feature(spec, name);
	}
}

static bool is_known(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		if (strcmp(name, features[i].name) == 0)
			return true;
	return strchr(name, '=');
}

int features_check(const struct job_spec *spec, struct error *err)
{
	for (size_t i = 0; i < spec->features.count; i++)
		if (!is_known(spec->features.items[i]))
			return error_set(err, EINVAL, "it needs the feature \"%s\"",
					 utf8_excerpt(slice_of(spec->features.items[i])).text);
	for (const struct feature *each = features; each < features + ARRAY_SIZE(features); each++)
		if (each->checked && each->needed(spec, NULL) &&
		    !strv_contains(&spec->features, each->name))
			return error_set(err, EINVAL, "it does not list the feature \"%s\"",
					 each->name);
	return 0;
}
