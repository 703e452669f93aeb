#include "api/cee/request/request_fields.h"

#include <string.h>

/* clang-format off */
#define FIRST_RELEASE_FIELDS "language", "code", "files", "stdin", "timeout_ms", "memory_mb", \
	"args", "tests", "compare", "tolerance", "stop_on_failure", "output_files", "live"
#define FIRST_RELEASE_TEST_FIELDS "name", "stdin", "args", "expected_stdout"
#define LATER_LIMIT_FIELDS "cpu_time_ms", "output_limit_bytes", "stack_mb", "max_processes", \
	"max_file_bytes", "address_space_mb"
#define LIMIT_FIELDS "timeout_ms", "memory_mb", LATER_LIMIT_FIELDS
#define BUILD_FIELDS "entry", "compile_args", "interpreter_args", "compile_command", \
	"run_command", "compile_only"
#define JUDGING_FIELDS LIMIT_FIELDS, "tests", "compare", "tolerance", "ignore_case", "checker", \
	"checker_args", "groups", "report"

const char *const request_fields[] = {
	FIRST_RELEASE_FIELDS, LATER_LIMIT_FIELDS, BUILD_FIELDS,
	"archive", "env", "merge_stderr", "line_buffered", "callback_url", "stdin_open", "terminal",
	"expected_stdout", "expected_output", "ignore_case", "return_output",
	"checker", "checker_args", "groups", "report", "problem", NULL,
};
const char *const request_test_fields[] = {
	FIRST_RELEASE_TEST_FIELDS, LIMIT_FIELDS,
	"expected_output", "files", "checker_args", "group", "points", "failed_points", NULL,
};
const char *const request_checker_fields[] = {
	"language", "code", "files", "archive", "env", "args", BUILD_FIELDS, LIMIT_FIELDS,
	"protocol", "interactive", NULL,
};
const char *const request_group_fields[] = {
	"aggregate", "stop_on_failure", "requires", "verdict", "accept_if_any_accepted", "ignored",
	"points", "failed_points", "max_score", NULL,
};

const char *const problem_fields[] = {
	JUDGING_FIELDS, BUILD_FIELDS,
	"files", "env", "stop_on_failure", "return_output", "languages", "forbid", NULL,
};
const char *const problem_language_fields[] = { "files", BUILD_FIELDS, NULL };
const char *const judging_fields[] = { JUDGING_FIELDS, NULL };
const char *const one_test_fields[] = { "stdin", "expected_stdout", "expected_output", NULL };
/* clang-format on */

static const char *const first_release_fields[] = { FIRST_RELEASE_FIELDS, NULL };
static const char *const first_release_test_fields[] = { FIRST_RELEASE_TEST_FIELDS, NULL };

bool name_is_listed(const char *name, const char *const names[])
{
	while (*names && strcmp(*names, name) != 0)
		names++;
	return *names;
}

/* Removes the members that are `known` today but not `first`. Returns whether there were any. */
static bool remove_later_members(cJSON *object, const char *const known[],
				 const char *const first[])
{
	bool removed = false;
	for (cJSON *member = cJSON_IsObject(object) ? object->child : NULL, *next; member;
	     member = next) {
		next = member->next;
		if (!name_is_listed(member->string, known) || name_is_listed(member->string, first))
			continue;
		removed |= !cJSON_IsNull(member);
		cJSON_Delete(cJSON_DetachItemViaPointer(object, member));
	}
	return removed;
}

bool request_remove_later_fields(cJSON *body)
{
	bool removed = remove_later_members(body, request_fields, first_release_fields);
	cJSON *tests = json_get(body, "tests");
	for (cJSON *test = tests ? tests->child : NULL; test; test = test->next)
		removed |=
			remove_later_members(test, request_test_fields, first_release_test_fields);
	return removed;
}
