/* The reader of problem packages: a zip, or the text of package_builder.h, with its YAML and links.
 */
#include <assert.h>
#include <math.h>
#include <sys/mman.h>

#include "../unit/package_builder.h"
#include "base/alloc.h"
#include "base/io.h"
#include "fuzz.h"
#include "package/content.h"
#include "package/expectation.h"

/* Takes the package's word for the tests' names, and lets every other one fail. */
static cJSON *result_for(const struct package *package)
{
	cJSON *result = cJSON_CreateObject(), *tests = cJSON_AddArrayToObject(result, "tests");
	json_add_text(result, "verdict", "wrong_answer");
	for (size_t i = 0; i < package->test_count; i++) {
		cJSON *test = json_append_object(tests);
		json_add_text(test, "name", package->tests[i].name);
		json_add_text(test, "verdict", i % 2 ? "wrong_answer" : "ok");
	}
	return result;
}

static void check(struct package *package)
{
	struct error err;
	assert(package->test_count > 0 && package->group_count > 0);
	for (size_t i = 0; i < package->test_count; i++) {
		const struct package_test *test = &package->tests[i];
		assert(test->input->is_listed && test->answer->is_listed);
		assert(isfinite(test->group->points));
	}
	for (size_t i = 0; i < package->content_count; i++) {
		assert(package->contents[i]->kind == NODE_FILE);
		assert(content_scan(&package->tree, package->contents[i], &err) == 0);
	}
	content_warn_of_quirks(package);
	auto_json cJSON *result = result_for(package);
	for (size_t i = 0; i < package->submission_count; i++) {
		auto_buf struct buf why = { 0 };
		assert(expectation_is_met(package, &package->submissions[i], result, &why) ==
		       !why.len);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct slice bytes = { (const char *)data, size };
	struct error err;
	CLEANUP(package_free) struct package package = { 0 };
	int rc;
	if (slice_starts_with(bytes, "PK")) {
		auto_close int fd = memfd_create("package", MFD_CLOEXEC);
		assert(fd >= 0 && io_write_all(fd, bytes, 0) == 0);
		auto_free char *path = xasprintf("/proc/self/fd/%d", fd);
		rc = package_read(&package, path, &err);
	} else {
		rc = package_from_text(&package, bytes, &err);
	}
	if (rc == 0)
		check(&package);
	return 0;
}
