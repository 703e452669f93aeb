#include "store/redis/address.h"
#include "unit.h"

static const char *or_dash(const char *text)
{
	return text ? text : "-";
}

TEST(every_form_is_read)
{
	static const struct {
		const char *url, *display, *user, *password;
		int database;
		bool tls;
	} cases[] = {
		{ "localhost", "localhost:6379", "-", "-", 0 },
		{ " redis://db:7000/ ", "db:7000", "-", "-", 0 },
		{ "redis://secret@db/3", "db:6379", "-", "secret", 3 },
		{ "redis://:a@b:c@db", "db:6379", "-", "a@b:c", 0 },
		{ "redis://me:%2f%3F%25@[::1]:1/15", "[::1]:1", "me", "/?%", 15 },
		{ "db?db=2&username=me&password=a/b", "db:6379", "me", "a/b", 2 },
		{ "/run/redis.sock", "/run/redis.sock", "-", "-", 0 },
		{ "unix:///srv/a@b/100%/r.sock", "/srv/a@b/100%/r.sock", "-", "-", 0 },
		{ "redis+unix://me:pw@/r.sock?db=4", "/r.sock", "me", "pw", 4 },
		{ "redis+sentinel://:pw@a, b:1/cee/2", "cee by way of a:26379,b:1", "-", "pw", 2 },
		{ "rediss://me:pw@db:6380/1", "db:6380", "me", "pw", 1, true },
		{ "rediss://[::1]?ssl_cert_reqs=required", "[::1]:6379", "-", "-", 0, true },
		{ "rediss://db?ssl_cert_reqs=CERT_REQUIRED&ssl_check_hostname=True", "db:6379", "-",
		  "-", 0, true },
		{ "rediss+sentinel://a,b:1/cee", "cee by way of a:26379,b:1", "-", "-", 0, true },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct redis_address address;
		assert_int_equal(redis_address_parse(slice_of(cases[i].url), &address, NULL), 0);
		assert_string_equal(address.display, cases[i].display);
		assert_string_equal(or_dash(address.user), cases[i].user);
		assert_string_equal(or_dash(address.password), cases[i].password);
		assert_int_equal(address.database, cases[i].database);
		assert_int_equal(address.tls, cases[i].tls);
		redis_address_free(&address);
	}
}

TEST(faults_are_named_and_quote_no_password)
{
	static const char *const cases[][2] = {
		{ "", "host" },
		{ "redis://:hunter2@", "host" },
		{ "redis://:hunter2@db:0", "port" },
		{ "redis://:hunter2@db:65536", "port" },
		{ "redis://me:hunter2/x@db", "%2F" },
		{ "redis://:hunter2%@db", "%25" },
		{ "redis://:hunter2%00@db", "NUL" },
		{ "redis://:hunter2@db/one", "database" },
		{ "redis://:hunter2@[::1", "IPv6" },
		{ "redis://:hunter2@a,b", "redis+sentinel" },
		{ "redis://db?pass=hunter2", "options" },
		{ "rediss://:hunter2@a,b", "rediss+sentinel" },
		{ "rediss+unix://:hunter2@/r.sock", "rediss://" },
		{ "rediss://:hunter2@db?ssl_cert_reqs=none", "always verified" },
		{ "rediss://:hunter2@db?ssl_cert_reqs=", "always verified" },
		{ "rediss://:hunter2@db?ssl_check_hostname=False", "always verified" },
		{ "rediss://db?ssl_ca_certs=/ca.pem", "REDIS_TLS_CA_FILE" },
		{ "rediss://db?ssl_password=hunter2", "REDIS_TLS_KEY_FILE" },
		{ "redis://:hunter2@db?ssl_cert_reqs=required", "rediss://" },
		{ "http://:hunter2@db", "redis://" },
		{ "unix://redis.sock", "absolute" },
		{ "redis+sentinel://:hunter2@a,b", "name" },
		{ "redis+sentinel://a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q/cee", "16" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct redis_address address;
		struct error err;
		assert_int_equal(redis_address_parse(slice_of(cases[i][0]), &address, &err),
				 -EINVAL);
		if (!strstr(err.message, "REDIS_URL") || !strstr(err.message, cases[i][1]) ||
		    strstr(err.message, "hunter2"))
			fail_msg("%s: %s", cases[i][0], err.message);
		redis_address_free(&address);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_form_is_read),
		cmocka_unit_test(faults_are_named_and_quote_no_password),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
