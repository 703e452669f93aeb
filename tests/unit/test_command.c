/* Placeholders in a language's commands. */
#include "config/command.h"
#include "unit.h"

static void assert_expands(const char *command, const char *wanted_command, const char *wanted_args)
{
	auto_strv struct strv entry = { 0 };
	auto_strv struct strv compile_args = { 0 };
	auto_strv struct strv args = { 0 };
	strv_add(&entry, "a b.c");
	strv_add(&compile_args, "$(x)");
	strv_add(&compile_args, "{entry}");
	strv_add(&args, "arg");
	const struct strv *values[PLACEHOLDER_COUNT] = { &entry, &compile_args };
	auto_expanded_command struct expanded_command got = command_expand(command, values, &args);
	auto_free char *joined = strv_join(&got.args, "|");
	assert_string_equal(got.command, wanted_command);
	assert_string_equal(joined, wanted_args);
}

TEST(a_plain_command_needs_no_shell)
{
	assert_expands("cc -O2 {entry} {interpreter_args} {compile_args}", "cc",
		       "-O2|a b.c|$(x)|{entry}|arg");
}

TEST(values_never_become_part_of_a_shell_line)
{
	assert_expands("cc {compile_args} && ./a {entry}",
		       "cee_1=${1}; cee_2=${2}; cee_3=${3}; shift 3; : \"$@\"; "
		       "cc \"$cee_1\" \"$cee_2\" && ./a \"$cee_3\" \"$@\"",
		       "$(x)|{entry}|a b.c|arg");
}

TEST(a_placeholder_is_a_word_of_its_own)
{
	static const char *const unchanged[] = { "run solution.py", "echo ${entry} x{entry}",
						 "echo '{entry}' {entry}s {other}" };
	for (size_t i = 0; i < ARRAY_SIZE(unchanged); i++) {
		assert_false(command_has_placeholder(unchanged[i], PLACEHOLDER_ENTRY));
		assert_expands(unchanged[i], unchanged[i], "arg");
	}
	assert_true(command_has_placeholder("(run {entry})", PLACEHOLDER_ENTRY));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_plain_command_needs_no_shell),
		cmocka_unit_test(values_never_become_part_of_a_shell_line),
		cmocka_unit_test(a_placeholder_is_a_word_of_its_own),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
