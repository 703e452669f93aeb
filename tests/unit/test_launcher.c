/* What the launcher refuses, and whose sandboxes it may remove. */
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/packet.h"
#include "launcher/client.h"
#include "launcher/owner.h"
#include "launcher/session.h"
#include "protocol/launcher_messages.h"
#include "unit.h"

static const struct settings settings = { .max_request_bytes = MIB };
static struct language language = {
	.id = "c", .memory_mb = 128, .compile_memory_mb = 512, .tmpfs_mb = 64
};
static const struct languages languages = { &language, 1 };

static struct slice packet_of(const struct launcher_request *request)
{
	return (struct slice){ (const char *)request, sizeof(*request) };
}

/* There is neither pool nor backend: a request that got as far as one would crash the test. */
static void assert_refused(struct slice packet, const char *cause)
{
	auto_close int stop_fd = eventfd(0, EFD_CLOEXEC);
	struct sessions sessions = { &settings, &languages, .stop_fd = stop_fd,
				     .monitor = monitor_new() };
	int ends[2];
	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), 0);
	auto_close int fd = ends[0];
	session_start(&sessions, ends[1]);
	assert_int_equal(packet_send(fd, packet.data, packet.len, -1), 0);

	struct launcher_reply reply;
	int passed_fd;
	assert_int_equal(io_wait(fd, POLLRDHUP, clock_ms() + 60000), 0);
	assert_int_equal(packet_receive(fd, &reply, sizeof(reply), &passed_fd), sizeof(reply));
	assert_int_equal(reply.code, -EPERM);
	assert_int_equal(passed_fd, -1);
	assert_mentions(reply.error.message, cause);
	sessions_stop(&sessions);
}

TEST(requests_outside_the_table_end_the_connection)
{
	static const struct {
		struct launcher_request request;
		const char *cause;
	} cases[] = {
		{ { 0 }, "no request 0" },
		{ { LAUNCHER_VERB_END }, "no request" },
		{ { LAUNCHER_ACQUIRE, 128, 0, "debian:latest" }, "not configured" },
		{ { LAUNCHER_ACQUIRE, 0, 0, "c" }, "memory limit" },
		{ { LAUNCHER_ACQUIRE, 513, 0, "c" }, "memory limit" },
		{ { LAUNCHER_ACQUIRE, 128, 129 * MIB + 1, "c" }, "memory limit" },
		{ { LAUNCHER_SET_LIMITS, UINT32_MAX, 0, "c" }, "memory limit" },
		{ { LAUNCHER_SET_LIMITS, 128, 0, "c" }, "holds no sandbox" },
		{ { LAUNCHER_CHECK_LANGUAGE, 0, 0, "cobol" }, "not configured" },
		{ { LAUNCHER_END_PROOF, .proof_outcome = PROOF_FAILED }, "with a reason" },
		{ { LAUNCHER_END_PROOF, .proof_outcome = PROOF_FAILED + 1 }, "with a reason" },
		{ { LAUNCHER_KILL, .role = ROLE_COUNT }, "no role" },
		{ { LAUNCHER_ACQUIRE, 128, 0, "c", .room_bytes = 1 }, "room" },
		{ { LAUNCHER_ACQUIRE, 128, 0, "c", .role = ROLE_CHECKER, .room_bytes = UINT64_MAX },
		  "room" },
		{ { LAUNCHER_USAGE }, "holds no sandbox" },
		{ { LAUNCHER_FINAL_USAGE }, "holds no sandbox" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(packet_of(&cases[i].request), cases[i].cause);

	const struct launcher_request valid[2] = { { LAUNCHER_STATUS } };
	assert_refused(slice_at(packet_of(valid), 0, sizeof(valid[0]) - 1), "wrong length");
	assert_refused((struct slice){ (const char *)valid, sizeof(valid) }, "wrong length");
}

TEST(the_maxima_themselves_are_allowed)
{
	struct launcher_request request = { LAUNCHER_ACQUIRE, 512, 129 * MIB, "c" };
	struct checked_request order;
	assert_int_equal(
		launcher_request_check(packet_of(&request), &settings, &languages, &order, NULL),
		0);
	assert_int_equal(order.memory_bytes, (512 + 129 + 4) * MIB);
}

TEST(a_missing_launcher_is_not_ready)
{
	struct launcher_socket launcher_socket;
	assert_int_equal(launcher_socket_open(&launcher_socket, NULL), 0);
	close_fd(&launcher_socket.launcher_fd);
	struct launcher_client client;
	launcher_client_init(&client, launcher_socket.client_fd);
	static struct launcher_status status = { .ready = true };
	launcher_status(&client, &status);
	assert_false(status.ready);
	assert_mentions(status.reason, "the launcher is away");
	launcher_socket_close(&launcher_socket);
}

TEST(an_owner_is_one_process_of_one_instance)
{
	struct owner ours, same, other;
	assert_int_equal(owner_identify("/usr", &ours), 0);
	assert_int_equal(owner_identify("/usr/../usr/", &same), 0);
	assert_int_equal(owner_identify("/etc", &other), 0);
	assert_string_equal(ours.instance, same.instance);
	assert_string_not_equal(ours.instance, other.instance);
	assert_true(owner_is_alive(ours.launcher));

	/* The same pid with another start time is a process that has gone. */
	ours.launcher[strlen(ours.launcher) - 1] ^= 1;
	assert_false(owner_is_alive(ours.launcher));
	assert_false(owner_is_alive(""));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(requests_outside_the_table_end_the_connection),
		cmocka_unit_test(the_maxima_themselves_are_allowed),
		cmocka_unit_test(a_missing_launcher_is_not_ready),
		cmocka_unit_test(an_owner_is_one_process_of_one_instance),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
