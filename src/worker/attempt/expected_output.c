#include "worker/attempt/expected_output.h"

#include <string.h>
#include <sys/mman.h>

static void give_back_pages(void *context)
{
	const struct expected_output *expected = context;
	madvise(expected->mapping, expected->source.file_len, MADV_DONTNEED);
}

enum sandbox_status expected_output_open(struct sandbox_connection *sandbox,
					 const struct job_spec *spec, const struct spec_test *test,
					 struct expected_output *out)
{
	struct byte_source *source = &out->source;
	enum sandbox_status status = byte_source_open(sandbox, spec, test->expected, source);
	if (status != SANDBOX_OK)
		return status;
	struct slice bytes = source->bytes;
	if (source->file_len) {
		void *mapping = mmap(NULL, source->file_len, PROT_READ, MAP_SHARED, source->fd, 0);
		if (mapping == MAP_FAILED)
			return sandbox_error(sandbox, SANDBOX_FAILED,
					     "cannot read the expected output: %s",
					     strerror(errno));
		out->mapping = mapping;
		bytes = (struct slice){ mapping, source->file_len };
	}
	struct comparison how = spec_test_comparison(spec, test);
	out->comparer = comparer_new(&how, bytes);
	if (out->mapping)
		comparer_on_progress(out->comparer, give_back_pages, out);
	return SANDBOX_OK;
}

void expected_output_close(struct expected_output *expected)
{
	comparer_free(&expected->comparer);
	if (expected->mapping)
		munmap(TAKE_PTR(expected->mapping), expected->source.file_len);
	byte_source_close(&expected->source);
}
