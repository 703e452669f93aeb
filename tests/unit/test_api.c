#include <sys/socket.h>

#include "api/cee/usage_csv.h"
#include "base/alloc.h"
#include "base/io.h"
#include "host/nginx_config.h"
#include "http/address.h"
#include "http/fastcgi.h"
#include "http/origin.h"
#include "http/query.h"
#include "http/stream/send_queue.h"
#include "store/accounts/keys.h"
#include "unit.h"

TEST(queries_decode_as_in_a_browser)
{
	static const char *const cases[][2] = {
		{ "a=1", "1" },
		{ "x=2&a=b+c%20d", "b c d" },
		{ "%61=caf%c3%A9", "café" },
		{ "a=100%", "100%" },
		{ "a=%4", "%4" },
		{ "a=%zz%41", "%zzA" },
		{ "a=x=y", "x=y" },
		{ "&&a=1&a=1&a=", "1" },
		{ "aa=1&b=a", NULL },
		{ "a=", NULL },
		{ "", NULL },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_free char *value = NULL;
		assert_int_equal(query_text(slice_of(cases[i][0]), "a", &value, NULL), 0);
		if (cases[i][1])
			assert_string_equal(value, cases[i][1]);
		else
			assert_null(value);
	}
}

TEST(ambiguous_queries_are_refused)
{
	static const char *const cases[] = { "a=1&a=2", "a=x%00y", "a=%ff" };
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_free char *value = NULL;
		struct error err;
		assert_int_equal(query_text(slice_of(cases[i]), "a", &value, &err), -EINVAL);
		assert_true(slice_starts_with(slice_of(err.message), "a "));
	}
}

TEST(only_unforgeable_hosts_are_ours)
{
	static const char *const ours[] = { "localhost",  "LOCALHOST:80", "a.localhost.:1",
					    "[::1]:8080", "192.0.2.1:80", "Judge.Example:443" };
	static const char *const foreign[] = {
		"example",	"localhost.example", "127.0.0.1.example",
		"notlocalhost", "a.judge.example",   ":80",
		"beef"
	};
	auto_strv struct strv allowed = { 0 };
	strv_add(&allowed, "judge.example");
	for (size_t i = 0; i < ARRAY_SIZE(ours); i++)
		assert_true(origin_host_is_ours(slice_of(ours[i]), &allowed));
	for (size_t i = 0; i < ARRAY_SIZE(foreign); i++)
		assert_false(origin_host_is_ours(slice_of(foreign[i]), &allowed));
}

static bool same_client(const char *a, const char *b)
{
	auto_buf struct buf first = { 0 };
	auto_buf struct buf second = { 0 };
	address_print_client(&first, slice_of(a));
	address_print_client(&second, slice_of(b));
	return slice_equal(buf_slice(&first), buf_slice(&second));
}

TEST(addresses_group_by_host)
{
	assert_true(same_client("192.0.2.1", "::ffff:192.0.2.1"));
	assert_false(same_client("192.0.2.1", "192.0.2.2"));
	assert_true(same_client("2001:db8:0:1::1", "2001:db8:0:1:ffff::2"));
	assert_false(same_client("2001:db8:0:1::1", "2001:db8:0:2::1"));

	assert_true(address_is_local(SLICE("127.8.0.1")));
	assert_true(address_is_local(SLICE("::1")));
	assert_true(address_is_local(SLICE("::ffff:127.0.0.1")));
	assert_false(address_is_local(SLICE("128.0.0.1")));
	assert_false(address_is_local(SLICE("2001:db8::7f00:1")));
	assert_false(address_is_local(SLICE("")));
}

TEST(csv_cells_are_never_formulas)
{
	static const char *const cases[][2] = {
		{ "cs-101", "\"cs-101\"" }, { "=1+1", "\"'=1+1\"" },	{ "@x", "\"'@x\"" },
		{ "-1", "\"'-1\"" },	    { "+1", "\"'+1\"" },	{ "＝1", "\"'＝1\"" },
		{ "a;=1", "\"a;'=1\"" },    { "a,\"b", "\"a,\"\"b\"" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_free char *name = xstrdup(cases[i][0]);
		struct usage_day day = { "2026-01-31", .jobs = 3, .cpu_ns = 1500000000,
					 .verdicts[VERDICT_OK] = 3 };
		struct tenant_usage tenant = { .name = name, .days = &day, .day_count = 1 };
		auto_buf struct buf csv = { 0 };
		usage_print_csv(&csv, &(struct usage){ &tenant, 1 });
		auto_free char *row =
			xasprintf("\r\n2026-01-31,%s,3,1.5,3,0,0,0,0,0,0,0,0,0\r\n", cases[i][1]);
		assert_true(slice_ends_with(buf_slice(&csv), row));
	}
}

TEST(tenant_names_are_short_and_printable)
{
	char name[TENANT_NAME_SIZE + 1] = { 0 };
	memset(name, 'x', TENANT_NAME_SIZE - 1);
	assert_int_equal(keys_check_tenant(name, NULL), 0);
	name[TENANT_NAME_SIZE - 1] = 'x';
	assert_int_equal(keys_check_tenant(name, NULL), -EINVAL);

	assert_int_equal(keys_check_tenant("Übung <b> \\ \"1\"", NULL), 0);
	static const char *const bad[] = { "", "a\nb", "\033[2J", "\xff", "a " };
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(keys_check_tenant(bad[i], NULL), -EINVAL);
}

TEST(a_send_queue_resumes_where_the_peer_stalled)
{
	int fds[2];
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds), 0);
	auto_close int peer = fds[1];
	struct send_queue queue = { .fd = fds[0] };
	auto_buf struct buf large = { 0 };
	for (int i = 0; large.len < 8 * MIB; i++)
		buf_printf(&large, "%d ", i);

	struct payload *shared = payload_new(buf_slice(&large), true);
	send_queue_add(&queue, SLICE("head"), false);
	send_queue_share(&queue, shared);
	payload_drop(&shared);
	assert_int_equal(send_queue_flush(&queue), -EAGAIN);
	auto_buf struct buf got = { 0 };
	while (send_queue_flush(&queue) == -EAGAIN)
		assert_true(io_read_some(peer, &got, 50001) > 0);
	assert_int_equal(payload_total_bytes(), 0);
	send_queue_close(&queue);
	assert_int_equal(io_read_all(peer, 16 * MIB, &got), 0);

	auto_buf struct buf expected = { 0 };
	fastcgi_frame(&expected, SLICE("head"));
	fastcgi_frame(&expected, buf_slice(&large));
	fastcgi_frame_end(&expected);
	assert_true(slice_equal(buf_slice(&got), buf_slice(&expected)));
}

TEST(no_value_can_add_an_nginx_directive)
{
	struct settings settings = { .cee_run_dir = "/run/with space", .listen_address = "::1" };
	struct nginx_options options = { NGINX_SNIPPET, "/web", NULL, "judge/" };
	auto_buf struct buf out = { 0 };
	struct error err;
	assert_int_equal(nginx_config_render(&settings, &options, &out, &err), 0);
	assert_non_null(strstr(buf_text(&out), "location ^~ /judge/ {"));

	options.prefix = "/a { } location /b";
	assert_int_equal(nginx_config_render(&settings, &options, &out, &err), -EINVAL);
	options.prefix = NULL;
	settings.cee_run_dir = "/run\"; autoindex on; #";
	assert_int_equal(nginx_config_render(&settings, &options, &out, &err), -EINVAL);
	assert_non_null(strstr(err.message, "CEE_RUN_DIR"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(queries_decode_as_in_a_browser),
		cmocka_unit_test(ambiguous_queries_are_refused),
		cmocka_unit_test(only_unforgeable_hosts_are_ours),
		cmocka_unit_test(addresses_group_by_host),
		cmocka_unit_test(csv_cells_are_never_formulas),
		cmocka_unit_test(tenant_names_are_short_and_printable),
		cmocka_unit_test(a_send_queue_resumes_where_the_peer_stalled),
		cmocka_unit_test(no_value_can_add_an_nginx_directive),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
