#include "job/spec.h"

#include <sys/param.h>

#include "base/alloc.h"

static const char *const return_output_names[] = {
	[RETURN_ALL] = "all", [RETURN_FAILED] = "failed", [RETURN_NONE] = "none"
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

void spec_free(struct job_spec *spec)
{
	for (size_t i = 0; i < spec->tests.count; i++) {
		free(spec->tests.items[i].name);
		strv_free(&spec->tests.items[i].args);
		free_files(&spec->tests.items[i].files);
	}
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
	buf_free(&spec->own_bytes);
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
	return slice_at(spec->bytes, content.offset, content.len);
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
	return spec->limits.cpu_ms;
}

void spec_clamp(struct job_spec *spec, const struct limits *ceiling)
{
	limits_clamp(&spec->limits, ceiling);
	for (size_t i = 0; i < spec->tests.count; i++)
		limits_clamp(&spec->tests.items[i].limits, ceiling);
}
