/* Loads the real filter in a child, and holds Docker's profile against what the kernel does. */
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/json.h"
#include "launcher/syscalls.h"
#include "unit.h"

#define CALL(name) #name, SYS_##name

/* A call that must be refused has arguments that would fail, or do nothing, if it were not. */
static const struct attempt {
	const char *name;
	long number;
	long arguments[3];
	bool allowed;
} attempts[] = {
	{ CALL(getpid), { 0 }, true },
	{ CALL(socket), { AF_UNIX, SOCK_STREAM, 0 }, true },
	{ CALL(socket), { AF_INET, SOCK_STREAM, IPPROTO_TCP }, true },
	{ CALL(socket), { AF_INET6, SOCK_DGRAM, 0 }, true },
	{ CALL(socket), { AF_NETLINK, SOCK_RAW, NETLINK_ROUTE }, true },
	{ CALL(socket), { AF_NETLINK, -1, NETLINK_NETFILTER }, false },
	{ CALL(socket), { AF_INET, -1, IPPROTO_SCTP }, false },
	{ CALL(socket), { AF_VSOCK, -1, 0 }, false },
	{ CALL(socket), { AF_VSOCK | 1L << 32, -1, 0 }, false },
	{ CALL(socket), { AF_PACKET, -1, 0 }, false },
	{ CALL(socket), { AF_ALG, -1, 0 }, false },
	{ CALL(socketpair), { AF_TIPC, -1, 0 }, false },
	{ CALL(clone), { CLONE_THREAD }, true },
	{ CALL(clone), { CLONE_THREAD | CLONE_NEWUSER }, false },
	{ CALL(clone), { CLONE_THREAD | CLONE_NEWNET }, false },
	{ CALL(clone3), { 0 }, false },
	{ CALL(personality), { 0xffffffff }, true },
	{ CALL(personality), { 0 }, false },
	{ CALL(prlimit64), { 0, -1, 1 }, true },
	{ CALL(prlimit64), { 1, -1, 0 }, true },
	{ CALL(prlimit64), { 1, -1, 1 }, false },
	{ CALL(prlimit64), { 1, -1, 1L << 32 }, false },
	{ CALL(unshare), { 0 }, false },
	{ CALL(setns), { -1 }, false },
	{ CALL(ptrace), { -1 }, false },
	{ CALL(pidfd_getfd), { -1 }, false },
	{ CALL(mount), { 0 }, false },
	{ CALL(chroot), { 0 }, false },
	{ CALL(bpf), { -1 }, false },
	{ CALL(keyctl), { -1 }, false },
};

static bool filter_allows(const struct sock_fprog *filter, const struct attempt *attempt)
{
	pid_t pid = fork();
	assert_true(pid >= 0);
	if (pid == 0) {
		if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0 ||
		    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, filter) < 0)
			_exit(2);
		const long *with = attempt->arguments;
		long rc = syscall(attempt->number, with[0], with[1], with[2], 0L, 0L, 0L);
		_exit(rc < 0 && errno == ENOSYS);
	}
	int status = 0;
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_true(WIFEXITED(status) && WEXITSTATUS(status) < 2);
	return WEXITSTATUS(status) == 0;
}

static bool entry_allows(const cJSON *entry, const struct attempt *attempt)
{
	bool matches = false;
	const cJSON *names = json_get(entry, "names");
	const cJSON *conditions = json_get(entry, "args");
	const cJSON *item;
	cJSON_ArrayForEach(item, names)
		matches |= strcmp(item->valuestring, attempt->name) == 0;
	cJSON_ArrayForEach(item, conditions) {
		const char *op = json_get_text(item, "op", "");
		long argument = attempt->arguments[json_get_int(item, "index", 0)];
		long value = json_get_int(item, "value", 0);
		if (strcmp(op, "SCMP_CMP_MASKED_EQ") == 0)
			matches &= (argument & value) == json_get_int(item, "valueTwo", 0);
		else
			matches &= strcmp(op, "SCMP_CMP_EQ") == 0 && argument == value;
	}
	return matches && strcmp(json_get_text(entry, "action", ""), "SCMP_ACT_ALLOW") == 0;
}

static bool profile_allows(bool gvisor, const struct attempt *attempt)
{
	auto_free char *text = syscalls_docker_profile(gvisor);
	auto_json cJSON *profile = NULL;
	assert_int_equal(json_parse(slice_of(text), &profile, NULL), 0);
	assert_string_equal(json_get_text(profile, "defaultAction", ""),
			    gvisor ? "SCMP_ACT_TRACE" : "SCMP_ACT_ERRNO");
	assert_null(json_get(profile, "architectures")); /* so only the machine's own ABI passes */
	const cJSON *entries = json_get(profile, "syscalls");
	const cJSON *entry;
	cJSON_ArrayForEach(entry, entries)
		if (entry_allows(entry, attempt))
			return true;
	return false;
}

TEST(filter_and_profiles_agree)
{
	struct sock_fprog filter;
	assert_int_equal(syscalls_compile_filter(&filter), 0);
	for (size_t i = 0; i < ARRAY_SIZE(attempts); i++) {
		const struct attempt *attempt = &attempts[i];
		if (filter_allows(&filter, attempt) != attempt->allowed)
			fail_msg("the filter is wrong on attempt %zu, %s", i, attempt->name);
		if (profile_allows(false, attempt) != attempt->allowed ||
		    profile_allows(true, attempt) != attempt->allowed)
			fail_msg("a profile is wrong on attempt %zu, %s", i, attempt->name);
	}
	free(filter.filter);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(filter_and_profiles_agree) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
