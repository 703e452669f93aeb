/* A spec and a result, as they come out of Redis. What is accepted is stored the same way again. */
#include <assert.h>

#include "fuzz.h"
#include "job/result/result_json.h"
#include "job/spec_format.h"

static void check_spec(struct slice stored)
{
	auto_spec struct job_spec spec = { 0 };
	if (spec_decode(stored, &spec, NULL) < 0)
		return;
	for (size_t i = 0; i < spec.files.count; i++) {
		const struct spec_file *file = &spec.files.items[i];
		assert(file->path[0] != '/');
		assert(content_is_blob(file->content) ||
		       spec_content(&spec, file->content).len == file->content.len);
	}
	auto_buf struct buf encoded = { 0 };
	spec_encode(&encoded, &spec);
	auto_spec struct job_spec again = { 0 };
	int rc = spec_decode(buf_slice(&encoded), &again, NULL);
	assert(rc == 0 && again.tests.count == spec.tests.count);
}

static void check_result(struct slice stored)
{
	auto_result struct job_result result = { 0 };
	if (result_decode(stored, &result, NULL) < 0)
		return;
	auto_buf struct buf encoded = { 0 };
	result_encode(&encoded, &result);
	auto_result struct job_result again = { 0 };
	assert(result_decode(buf_slice(&encoded), &again, NULL) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	check_spec((struct slice){ (const char *)data, size });
	check_result((struct slice){ (const char *)data, size });
	return 0;
}
