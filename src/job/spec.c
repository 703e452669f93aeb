#include "job/spec.h"

#include <sys/param.h>

#include "base/alloc.h"

static const char *const return_output_names[] = {
	[RETURN_ALL] = "all", [RETURN_FAILED] = "failed", [RETURN_NONE] = "none"
};

const char *const checker_protocol_names[] = {
	[CHECKER_KATTIS] = "kattis", [CHECKER_TESTLIB] = "testlib", NULL
};

const char *return_output_name(enum return_output which)
{
	return return_output_names[which];
}

int return_output_parse(struct slice name, enum return_output *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(return_output_names); i++) {
		if (slice_is_nocase(name, return_output_names[i])) {
			*out = (enum return_output)i;
			return 0;
		}
	}
	return -EINVAL;
}

static void free_files(struct spec_files *files)
{
	for (size_t i = 0; i < files->count; i++)
		free(files->items[i].path);
	free(files->items);
}

static void free_all_but_checker(struct job_spec *spec)
{
	for (size_t i = 0; i < spec->tests.count; i++) {
		free(spec->tests.items[i].name);
		strv_free(&spec->tests.items[i].args);
		free_files(&spec->tests.items[i].files);
		strv_free(&spec->tests.items[i].checker_args);
		free(spec->tests.items[i].group);
	}
	for (size_t i = 0; i < spec->groups.count; i++) {
		free(spec->groups.items[i].name);
		strv_free(&spec->groups.items[i].required);
	}
	free(spec->groups.items);
	strv_free(&spec->checker_args);
	free(spec->problem.name);
	free(spec->tests.items);
	free_files(&spec->files);
	free(spec->language);
	free(spec->entry);
	free(spec->compile_command);
	free(spec->run_command);
	strv_free(&spec->compile_args);
	strv_free(&spec->interpreter_args);
	strv_free(&spec->env);
	strv_free(&spec->compile_only);
	strv_free(&spec->features);
	strv_free(&spec->args);
	strv_free(&spec->output_files);
	job_callback_free(&spec->callback);
	free(spec->report);
	buf_free(&spec->own_bytes);
}

void spec_free(struct job_spec *spec)
{
	if (spec->checker.program)
		free_all_but_checker(spec->checker.program);
	free(spec->checker.program);
	free_all_but_checker(spec);
	*spec = (struct job_spec){ 0 };
}

struct content spec_add_content(struct job_spec *spec, struct slice bytes)
{
	struct content content = { spec->own_bytes.len, bytes.len };
	buf_add_slice(&spec->own_bytes, bytes);
	spec->bytes = buf_slice(&spec->own_bytes);
	return content;
}

struct slice spec_content(const struct job_spec *spec, struct content content)
{
	/* Other bytes in a blob's place would give a false verdict. */
	if (content_is_blob(content))
		abort();
	return slice_at(spec->bytes, content.offset, content.len);
}

static void list_blob(const struct content *content, struct strv *out)
{
	if (content_is_blob(*content))
		strv_add(out, content->blob.text);
}

static void list_file_blobs(const struct spec_files *files, struct strv *out)
{
	for (size_t i = 0; i < files->count; i++)
		list_blob(&files->items[i].content, out);
}

void spec_list_blobs(const struct job_spec *spec, struct strv *out)
{
	list_blob(&spec->input, out);
	list_file_blobs(&spec->files, out);
	if (spec->checker.program)
		list_file_blobs(&spec->checker.program->files, out);
	for (size_t i = 0; i < spec->tests.count; i++) {
		list_blob(&spec->tests.items[i].input, out);
		list_blob(&spec->tests.items[i].expected, out);
		list_file_blobs(&spec->tests.items[i].files, out);
	}
	strv_sort_unique(out);
}

void spec_add_file(struct spec_files *files, const char *path, struct content content)
{
	files->items = xreallocarray(files->items, files->count + 1, sizeof(*files->items));
	files->items[files->count++] = (struct spec_file){ xstrdup(path), content };
}

struct spec_test *spec_add_test(struct job_spec *spec)
{
	struct spec_tests *tests = &spec->tests;
	tests->items = xreallocarray(tests->items, tests->count + 1, sizeof(*tests->items));
	tests->items[tests->count] =
		(struct spec_test){ .limits = spec->limits, .input = spec->input };
	return &tests->items[tests->count++];
}

const struct strv *spec_test_args(const struct job_spec *spec, const struct spec_test *test)
{
	return test->has_args ? &test->args : &spec->args;
}

const struct strv *spec_test_checker_args(const struct job_spec *spec, const struct spec_test *test)
{
	return test->has_checker_args ? &test->checker_args : &spec->checker_args;
}

struct comparison spec_test_comparison(const struct job_spec *spec, const struct spec_test *test)
{
	struct comparison how = spec->comparison;
	/* Whatever made or decoded the spec has checked the flags. */
	comparison_apply_flags(&how, spec_test_checker_args(spec, test), NULL);
	return how;
}

struct spec_group *spec_add_group(struct job_spec *spec, const char *name)
{
	struct spec_groups *groups = &spec->groups;
	groups->items = xreallocarray(groups->items, groups->count + 1, sizeof(*groups->items));
	groups->items[groups->count] = (struct spec_group){ .name = xstrdup(name) };
	return &groups->items[groups->count++];
}

bool spec_has_scoring_rules(const struct job_spec *spec)
{
	for (size_t i = 0; i < spec->tests.count; i++) {
		const struct spec_test *test = &spec->tests.items[i];
		if (test->group || test->points.given || test->failed_points.given)
			return true;
	}
	return spec->groups.count;
}

void spec_need_feature(struct job_spec *spec, const char *feature)
{
	if (strv_contains(&spec->features, feature))
		return;
	strv_add(&spec->features, feature);
	strv_sort(&spec->features);
}

int64_t spec_largest_memory_mb(const struct job_spec *spec)
{
	int64_t largest = spec->tests.count ? 0 : spec->limits.memory_mb;
	for (size_t i = 0; i < spec->tests.count; i++)
		largest = MAX(largest, spec->tests.items[i].limits.memory_mb);
	return largest;
}

bool spec_has_cpu_limit(const struct job_spec *spec)
{
	for (size_t i = 0; i < spec->tests.count; i++)
		if (spec->tests.items[i].limits.cpu_ms)
			return true;
	return spec->limits.cpu_ms || spec->steps.compile_cpu_ms;
}

void spec_clamp(struct job_spec *spec, const struct limits *ceiling)
{
	limits_clamp(&spec->limits, ceiling);
	for (size_t i = 0; i < spec->tests.count; i++)
		limits_clamp(&spec->tests.items[i].limits, ceiling);
}
