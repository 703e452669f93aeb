#include "base/cleanup.h"
#include "host/nginx_dump.h"
#include "unit.h"

TEST(finds_the_port_in_every_spelling)
{
	static const struct {
		const char *config;
		int64_t port;
		bool listens;
	} cases[] = {
		{ "listen 8080;", 8080, true },
		{ "\tlisten 127.0.0.1:8080 default_server;\r\n", 8080, true },
		{ "listen [::]:8080 ssl;", 8080, true },
		{ "server{listen \"*:8080\";}", 8080, true },
		{ "listen\n\t8080;", 8080, true },
		{ "listen 81; listen 8080;", 8080, true },
		{ "listen localhost;", 80, true },
		{ "listen [::1];", 80, true },
		{ "listen 18080;", 8080, false },
		{ "listen 80;", 8080, false },
		{ "# listen 8080;", 8080, false },
		{ "listen 81; #listen 8080;", 8080, false },
		{ "listen unix:/run/a:8080;", 8080, false },
		{ "proxy_pass http://127.0.0.1:8080;", 8080, false },
		{ "listen", 80, false },
		{ "", 80, false },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (nginx_listens_on(slice_of(cases[i].config), cases[i].port, NULL) !=
		    cases[i].listens)
			fail_msg("wrong for: %s", cases[i].config);
}

TEST(passes_over_one_file)
{
	struct slice dump = SLICE("# configuration file /n/cee.conf:\nlisten 8080;\n"
				  "# configuration file /n/cee.conf.d/a:\nlisten 9090;\n");
	assert_false(nginx_listens_on(dump, 8080, "/n/cee.conf"));
	assert_true(nginx_listens_on(dump, 9090, "/n/cee.conf"));
	assert_true(nginx_listens_on(dump, 8080, "/n/other.conf"));
}

TEST(finds_the_group_of_the_workers)
{
	static const char *const cases[][2] = {
		{ "user www-data;\n", "www-data" },
		{ "# user a;\n\tuser  nginx ; worker_processes auto;\n", "nginx" },
		{ "user \"web\" staff; # why\n", "staff" },
		{ "events {}\nuserid on;\n", "" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (!slice_is(nginx_worker_group(slice_of(cases[i][0])), cases[i][1]))
			fail_msg("wrong for: %s", cases[i][0]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_the_port_in_every_spelling),
		cmocka_unit_test(passes_over_one_file),
		cmocka_unit_test(finds_the_group_of_the_workers),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
