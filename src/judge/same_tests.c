#include "judge/same_tests.h"

#include <string.h>

#include "base/alloc.h"

static int compare_sizes(size_t a, size_t b)
{
	return (a > b) - (a < b);
}

static int compare_contents(const struct job_spec *spec, struct content a, struct content b)
{
	if (a.len != b.len)
		return compare_sizes(a.len, b.len);
	if (content_is_blob(a) || content_is_blob(b))
		return strcmp(a.blob.text, b.blob.text);
	if (!a.len || a.offset == b.offset)
		return 0;
	return memcmp(spec_content(spec, a).data, spec_content(spec, b).data, a.len);
}

static int compare_lists(const struct strv *a, const struct strv *b)
{
	int order = compare_sizes(a->count, b->count);
	for (size_t i = 0; a != b && !order && i < a->count; i++)
		order = strcmp(a->items[i], b->items[i]);
	return order;
}

static int compare_files(const struct job_spec *spec, const struct spec_files *a,
			 const struct spec_files *b)
{
	int order = compare_sizes(a->count, b->count);
	for (size_t i = 0; !order && i < a->count; i++) {
		order = strcmp(a->items[i].path, b->items[i].path);
		if (!order)
			order = compare_contents(spec, a->items[i].content, b->items[i].content);
	}
	return order;
}

static int compare_tests(const void *a_index, const void *b_index, void *context)
{
	const struct job_spec *spec = context;
	const struct spec_test *a = &spec->tests.items[*(const size_t *)a_index];
	const struct spec_test *b = &spec->tests.items[*(const size_t *)b_index];
	int order = compare_sizes(a->has_expected, b->has_expected);
	if (!order)
		order = memcmp(&a->limits, &b->limits, sizeof(a->limits));
	if (!order)
		order = compare_contents(spec, a->input, b->input);
	if (!order)
		order = compare_contents(spec, a->expected, b->expected);
	if (!order)
		order = compare_lists(spec_test_args(spec, a), spec_test_args(spec, b));
	if (!order)
		order = compare_lists(spec_test_checker_args(spec, a),
				      spec_test_checker_args(spec, b));
	return order ? order : compare_files(spec, &a->files, &b->files);
}

static int compare_tests_then_indexes(const void *a, const void *b, void *context)
{
	int order = compare_tests(a, b, context);
	return order ? order : compare_sizes(*(const size_t *)a, *(const size_t *)b);
}

size_t *same_tests_find(const struct job_spec *spec)
{
	size_t count = spec->tests.count;
	auto_free size_t *sorted = xcalloc(count, sizeof(*sorted));
	for (size_t i = 0; i < count; i++)
		sorted[i] = i;
	qsort_r(sorted, count, sizeof(*sorted), compare_tests_then_indexes, (void *)spec);
	size_t *first = xcalloc(count, sizeof(*first));
	for (size_t i = 0; i < count; i++) {
		bool repeats =
			i > 0 && compare_tests(&sorted[i - 1], &sorted[i], (void *)spec) == 0;
		first[sorted[i]] = repeats ? first[sorted[i - 1]] : sorted[i];
	}
	return first;
}
