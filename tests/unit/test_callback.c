/* Which URLs are called, how callbacks are signed, and what follows a try. No socket is opened. */
#include "unit.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "callback/outcome.h"
#include "callback/signature.h"
#include "callback/url.h"

#define HOSTS                                                                                      \
	"Hooks.Example, secure.example:443, rooted.example., 10.0.0.7:80, [2001:DB8::7]:8443, ::1"

static int parse(const char *hosts, struct slice text, struct callback_url *url, struct error *err)
{
	auto_strv struct strv list = { 0 };
	strv_split(&list, slice_of(hosts), ',');
	assert_int_equal(callback_hosts_check(&list, err), 0);
	return callback_url_parse(&list, text, url, err);
}

TEST(a_listed_host_is_called_as_the_list_spells_it)
{
	static const char *const cases[][3] = {
		{ "http://hooks.example", "hooks.example:80", "http://hooks.example/" },
		{ "HTTPS://HOOKS.example.:9/A?b=%2F@c", "hooks.example:9",
		  "https://hooks.example:9/A?b=%2F@c" },
		{ "https://secure.example/", "secure.example:443", "https://secure.example/" },
		{ "http://secure.example:0443/", "secure.example:443",
		  "http://secure.example:443/" },
		{ "http://rooted.example/", "rooted.example.:80", "http://rooted.example./" },
		{ "http://10.0.0.7/x", "10.0.0.7:80", "http://10.0.0.7/x" },
		{ "https://[2001:db8:0::07]:8443", "[2001:db8::7]:8443",
		  "https://[2001:db8::7]:8443/" },
		{ "http://[::1]:5/", "[::1]:5", "http://[::1]:5/" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_callback_url struct callback_url url = { 0 };
		struct error err;
		if (parse(HOSTS, slice_of(cases[i][0]), &url, &err) < 0)
			fail_msg("%s %s", cases[i][0], err.message);
		assert_string_equal(url.receiver, cases[i][1]);
		char *called = NULL;
		assert_int_equal(curl_url_get(url.parsed, CURLUPART_URL, &called, 0), CURLUE_OK);
		assert_string_equal(called, cases[i][2]);
		curl_free(called);
	}
}

static void assert_refused(const char *hosts, struct slice text, const char *message)
{
	auto_callback_url struct callback_url url = { 0 };
	struct error err;
	if (parse(hosts, text, &url, &err) == 0)
		fail_msg("%s is allowed", text.data);
	assert_mentions(err.message, message);
	assert_null(strstr(err.message, "hush"));
}

TEST(any_other_url_is_refused)
{
	static const char *const cases[][2] = {
		{ "http://other.example/hush?hush", "other.example:80, which" },
		{ "http://sub.hooks.example/", "not listed" },
		{ "http://hooks.example.other.example/", "not listed" },
		{ "http://hooks.example../", "not listed" },
		{ "http://other.example#@hooks.example/", "other.example:80" },
		{ "http://other.example?@hooks.example/", "other.example:80" },
		{ "http://secure.example/", "secure.example:80" },
		{ "https://10.0.0.7/", "10.0.0.7:443" },
		{ "https://[2001:db8::7]/", "not listed" },
		{ "http://hooks.example@other.example/", "user name" },
		{ "http://other.example\\@hooks.example/", "user name" },
		{ "http://:hush@hooks.example/", "password" },
		{ "http://hooks.example:0/", "valid host" },
		{ "http://hooks.example:65536/", "valid host" },
		{ "http://[::1%25lo]/", "valid host" },
		{ "http://hooks.example%00.other.example/", "valid host" },
		{ "http://", "valid host" },
		{ "ftp://hooks.example/", "must start" },
		{ "file:///etc/passwd", "must start" },
		{ "hooks.example/done", "must start" },
		{ "http://hooks.example/a b", "percent-encode" },
		{ "http://hooks.example/\r\nHost: x", "percent-encode" },
		{ "http://h\xC3\xB6oks.example/", "percent-encode" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(HOSTS, slice_of(cases[i][0]), cases[i][1]);
	assert_refused(HOSTS, SLICE("http://hooks.example/\0"), "percent-encode");
	assert_refused("", SLICE("http://hooks.example/"), "not listed");
	assert_refused("169.254.7.7", SLICE("http://169.254.7.7/"), "link-local");
	assert_refused("fe80::7", SLICE("http://[fe80::7]/"), "link-local");
	auto_free char *too_long = xasprintf("http://hooks.example/%2028d", 0);
	assert_refused(HOSTS, slice_of(too_long), "longer than 2048");
}

TEST(an_entry_is_a_host_and_perhaps_a_port)
{
	static const char *const entries[] = {
		"https://hooks.example",
		"hooks.example/done",
		"*.example",
		"*",
		".example",
		"user@hooks.example",
		"a.example b.example",
		"10.0.0.0/8",
		":80",
		"hooks.example:http",
	};
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
		auto_strv struct strv list = { 0 };
		strv_add(&list, "fine.example");
		strv_add(&list, entries[i]);
		struct error err;
		if (callback_hosts_check(&list, &err) == 0)
			fail_msg("%s is taken", entries[i]);
		assert_mentions(err.message, "entry 2");
	}
}

static bool is_link_local(const char *text)
{
	struct sockaddr_in ipv4 = { .sin_family = AF_INET };
	struct sockaddr_in6 ipv6 = { .sin6_family = AF_INET6 };
	if (inet_pton(AF_INET, text, &ipv4.sin_addr) == 1)
		return address_is_link_local((const struct sockaddr *)&ipv4);
	assert_int_equal(inet_pton(AF_INET6, text, &ipv6.sin6_addr), 1);
	return address_is_link_local((const struct sockaddr *)&ipv6);
}

TEST(link_local_addresses_are_known_in_every_form)
{
	static const char *const pairs[][2] = {
		{ "169.254.0.0", "169.253.255.255" },
		{ "169.254.255.255", "169.255.0.0" },
		{ "fe80::", "fe7f:ffff::" },
		{ "febf:ffff::1", "fec0::" },
		{ "::ffff:169.254.7.7", "::ffff:127.0.0.1" },
		{ "::169.254.7.7", "::1" },
		{ "64:ff9b::169.254.7.7", "2001:db8::169.254.7.7" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		assert_true(is_link_local(pairs[i][0]));
		assert_false(is_link_local(pairs[i][1]));
	}
}

TEST(there_is_a_signature_for_each_secret)
{
	auto_strv struct strv secrets = { 0 };
	auto_buf struct buf signature = { 0 };
	struct error err;
	assert_int_equal(callback_sign(&signature, &secrets, "id", 1, SLICE("{}"), &err), -ENOKEY);
	/* The bytes "0123456789abcdef". The signature is what `openssl dgst -hmac` makes of it. */
	strv_split(&secrets, SLICE("whsec_MDEyMzQ1Njc4OWFiY2RlZg==,MDEyMzQ1Njc4OWFiY2RlZg"), ',');
	assert_int_equal(callback_secrets_check(&secrets, &err), 0);
	assert_int_equal(callback_sign(&signature, &secrets, "id", 1, SLICE("{}"), &err), 0);
	assert_bytes(&signature, SLICE("v1,yeZaAZsMj+p9HYOuD1F+F/7d48vEptDLSKbEg9Q37pk= "
				       "v1,yeZaAZsMj+p9HYOuD1F+F/7d48vEptDLSKbEg9Q37pk="));
	strv_add(&secrets, "whsec_MDEyMzQ1Njc4OWFiY2Rl");
	assert_int_equal(callback_secrets_check(&secrets, &err), -EINVAL);
}

TEST(pauses_grow_from_seconds_to_an_hour_and_differ_between_jobs)
{
	const struct callback_form form = { 0 };
	struct callback_try try = { .id = "one job", .number = 1 };
	int64_t last_ms = outcome_of_answer(&form, &try, 500, -5).pause_ms;
	assert_in_range(last_ms, 1500, 2000);
	assert_int_equal(outcome_of_answer(&form, &try, 503, 90).pause_ms, 90000);
	assert_true(outcome_of_answer(&form, &try, 503, INT64_MAX).pause_ms > 25 * 3600000);
	for (try.number = 2; try.number < 100; try.number++) {
		struct callback_outcome outcome = outcome_of_no_answer(&form, &try, "silence");
		assert_int_equal(outcome.state, CALLBACK_PENDING);
		assert_in_range(outcome.pause_ms, last_ms + (try.number <= 12), 3600000);
		last_ms = outcome.pause_ms;
	}
	assert_true(last_ms >= 2700000);
	assert_int_equal(outcome_of_answer(&form, &try, 503, 1).pause_ms, last_ms);
	snprintf(try.id, sizeof(try.id), "another");
	assert_int_not_equal(outcome_of_own_failure(&try, "").pause_ms, last_ms);
}

TEST(a_form_with_few_tries_repeats_only_one_that_got_no_answer)
{
	const struct callback_form form = { .max_tries = 3 };
	struct callback_try try = { .number = 2 };
	assert_int_equal(outcome_of_answer(&form, &try, 200, 0).state, CALLBACK_DELIVERED);
	assert_int_equal(outcome_of_answer(&form, &try, 500, 0).state, CALLBACK_ABANDONED);
	struct callback_outcome outcome = outcome_of_no_answer(&form, &try, "silence");
	assert_int_equal(outcome.state, CALLBACK_PENDING);
	assert_int_equal(outcome.pause_ms, 0);
	try.number = 3;
	assert_int_equal(outcome_of_no_answer(&form, &try, "silence").state, CALLBACK_ABANDONED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_listed_host_is_called_as_the_list_spells_it),
		cmocka_unit_test(any_other_url_is_refused),
		cmocka_unit_test(an_entry_is_a_host_and_perhaps_a_port),
		cmocka_unit_test(link_local_addresses_are_known_in_every_form),
		cmocka_unit_test(there_is_a_signature_for_each_secret),
		cmocka_unit_test(pauses_grow_from_seconds_to_an_hour_and_differ_between_jobs),
		cmocka_unit_test(a_form_with_few_tries_repeats_only_one_that_got_no_answer),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
