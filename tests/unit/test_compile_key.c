/* What tells one compilation from another in the cache. */
#include "unit.h"
#include "worker/attempt/compile_key.h"

static bool have_one_key(struct language first, struct language second)
{
	static const struct settings settings;
	static const struct strv none;
	const struct step step = { "cc", &none, &none };
	auto_spec struct job_spec spec = { 0 };
	spec.archive = spec_add_content(&spec, SLICE("an archive"));

	struct sandbox_connection sandbox = { .settings = &settings, .language = &first };
	struct digest key = compile_key(&sandbox, &spec, &step);
	sandbox.language = &second;
	struct digest other = compile_key(&sandbox, &spec, &step);
	return digest_equal(&key, &other);
}

/* The cache outlasts a restart of the worker, and so a change to languages.json. */
TEST(the_key_covers_which_of_an_archives_files_are_cleaned)
{
	const struct language usual = { .filename = "main.c" };
	assert_true(have_one_key(usual, usual));
	assert_false(have_one_key(usual, (struct language){ .filename = "Makefile" }));
	assert_false(have_one_key(
		usual, (struct language){ .filename = "main.c", .exact_sources = true }));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_key_covers_which_of_an_archives_files_are_cleaned),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
