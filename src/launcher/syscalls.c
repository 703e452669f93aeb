#include "launcher/syscalls.h"

#include <errno.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <sched.h>
#include <seccomp.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/json.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define MAX_CONDITIONS 2
#define INT_BITS 0xffffffffU
#define ALL_BITS UINT64_MAX
#define NAMESPACE_FLAGS                                                                            \
	(CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER |             \
	 CLONE_NEWPID | CLONE_NEWNET)

/* Holds when (argument & mask) == value. A zero mask ends a rule's conditions. */
struct condition {
	unsigned int argument;
	uint64_t mask;
	uint32_t value;
};

struct rule {
	const char *const *names; /* a name that this machine's ABI lacks is passed over */
	struct condition when[MAX_CONDITIONS];
};

/*
 * Everything else fails with ENOSYS, which makes a runtime fall back as it does on an old kernel.
 * That is how threads start although clone3, whose flags no filter can read, is not listed.
 */
static const struct rule rules[] = {
	/* Descriptors */
	{ .names = NAMES("read", "write", "readv", "writev", "pread64", "pwrite64", "preadv",
			 "pwritev", "preadv2", "pwritev2", "lseek", "close", "close_range", "dup",
			 "dup2", "dup3", "fcntl", "ioctl", "flock", "pipe", "pipe2", "sendfile",
			 "splice", "tee", "copy_file_range", "fsync", "fdatasync",
			 "sync_file_range", "fadvise64", "readahead", "fallocate", "ftruncate") },
	/* Files */
	{ .names = NAMES("open", "openat", "openat2", "creat", "stat", "fstat", "lstat",
			 "newfstatat", "statx", "statfs", "fstatfs", "access", "faccessat",
			 "faccessat2", "getdents", "getdents64", "getcwd", "chdir", "fchdir",
			 "mkdir", "mkdirat", "rmdir", "rename", "renameat", "renameat2", "link",
			 "linkat", "unlink", "unlinkat", "symlink", "symlinkat", "readlink",
			 "readlinkat", "mknod", "mknodat", "truncate", "umask", "chmod", "fchmod",
			 "fchmodat", "fchmodat2", "chown", "fchown", "lchown", "fchownat", "utime",
			 "utimes", "futimesat", "utimensat", "getxattr", "lgetxattr", "fgetxattr",
			 "listxattr", "llistxattr", "flistxattr", "setxattr", "lsetxattr",
			 "fsetxattr", "removexattr", "lremovexattr", "fremovexattr") },
	/* Waiting for events. "pselect" is runsc's name for pselect6. */
	{ .names = NAMES("poll", "ppoll", "select", "pselect6", "pselect", "epoll_create",
			 "epoll_create1", "epoll_ctl", "epoll_wait", "epoll_pwait", "epoll_pwait2",
			 "eventfd", "eventfd2", "signalfd", "signalfd4", "timerfd_create",
			 "timerfd_settime", "timerfd_gettime", "inotify_init", "inotify_init1",
			 "inotify_add_watch", "inotify_rm_watch") },
	/* Memory */
	{ .names = NAMES("brk", "mmap", "munmap", "mremap", "mprotect", "madvise", "msync",
			 "mincore", "mlock", "mlock2", "munlock", "mlockall", "munlockall",
			 "membarrier", "memfd_create", "get_mempolicy", "pkey_alloc", "pkey_free",
			 "pkey_mprotect") },
	/* Processes and threads */
	{ .names = NAMES("fork", "vfork", "execve", "execveat", "exit", "exit_group", "wait4",
			 "waitid", "getpid", "getppid", "gettid", "getpgid", "getpgrp", "setpgid",
			 "getsid", "setsid", "pidfd_open", "set_tid_address", "set_robust_list",
			 "rseq", "futex", "futex_waitv", "arch_prctl", "prctl", "seccomp",
			 "getrlimit", "setrlimit", "getrusage", "restart_syscall",
			 "riscv_flush_icache") },
	{ .names = NAMES("clone"), .when = { { 0, NAMESPACE_FLAGS, 0 } } },
	{ .names = NAMES("personality"), .when = { { 0, INT_BITS, INT_BITS } } }, /* only asks */
	/*
	 * A job shares the supervisor's uid, so it may read any process's limits but set only its
	 * own.
	 */
	{ .names = NAMES("prlimit64"), .when = { { 0, INT_BITS, 0 } } },
	{ .names = NAMES("prlimit64"), .when = { { 2, ALL_BITS, 0 } } },
	/* Scheduling */
	{ .names = NAMES("sched_yield", "sched_getaffinity", "sched_setaffinity", "sched_getparam",
			 "sched_setparam", "sched_getscheduler", "sched_setscheduler",
			 "sched_getattr", "sched_get_priority_max", "sched_get_priority_min",
			 "sched_rr_get_interval", "getpriority", "setpriority", "getcpu") },
	/* Identity: without a capability, the setters can only name the job's own ids. */
	{ .names = NAMES("getuid", "geteuid", "getresuid", "getgid", "getegid", "getresgid",
			 "getgroups", "setuid", "setreuid", "setresuid", "setfsuid", "setgid",
			 "setregid", "setresgid", "setfsgid", "setgroups", "capget", "capset") },
	/* Signals */
	{ .names = NAMES("kill", "tkill", "tgkill", "pidfd_send_signal", "rt_sigaction",
			 "rt_sigprocmask", "rt_sigreturn", "rt_sigpending", "rt_sigsuspend",
			 "rt_sigtimedwait", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "sigaltstack",
			 "pause") },
	/* Time, and facts about the machine */
	{ .names = NAMES("clock_gettime", "clock_getres", "clock_nanosleep", "nanosleep",
			 "gettimeofday", "time", "times", "alarm", "getitimer", "setitimer",
			 "timer_create", "timer_settime", "timer_gettime", "timer_getoverrun",
			 "timer_delete", "uname", "sysinfo", "getrandom") },
	/* System V and POSIX IPC, inside the job's own IPC namespace */
	{ .names = NAMES("shmget", "shmat", "shmdt", "shmctl", "semget", "semop", "semtimedop",
			 "semctl", "msgget", "msgsnd", "msgrcv", "msgctl", "mq_open", "mq_unlink",
			 "mq_timedsend", "mq_timedreceive", "mq_notify", "mq_getsetattr") },
	/* Sockets, of those families alone that a network namespace confines */
	{ .names = NAMES("bind", "listen", "accept", "accept4", "connect", "shutdown",
			 "getsockname", "getpeername", "getsockopt", "setsockopt", "sendto",
			 "sendmsg", "sendmmsg", "recvfrom", "recvmsg", "recvmmsg") },
	{ .names = NAMES("socket", "socketpair"), .when = { { 0, INT_BITS, AF_UNIX } } },
	{ .names = NAMES("socket"), .when = { { 0, INT_BITS, AF_INET }, { 2, INT_BITS, 0 } } },
	{ .names = NAMES("socket"), .when = { { 0, INT_BITS, AF_INET6 }, { 2, INT_BITS, 0 } } },
	{ .names = NAMES("socket"),
	  .when = { { 0, INT_BITS, AF_INET }, { 2, INT_BITS, IPPROTO_TCP } } },
	{ .names = NAMES("socket"),
	  .when = { { 0, INT_BITS, AF_INET6 }, { 2, INT_BITS, IPPROTO_TCP } } },
	{ .names = NAMES("socket"),
	  .when = { { 0, INT_BITS, AF_INET }, { 2, INT_BITS, IPPROTO_UDP } } },
	{ .names = NAMES("socket"),
	  .when = { { 0, INT_BITS, AF_INET6 }, { 2, INT_BITS, IPPROTO_UDP } } },
	{ .names = NAMES("socket"), /* getifaddrs() and getaddrinfo() list interfaces this way */
	  .when = { { 0, INT_BITS, AF_NETLINK }, { 2, INT_BITS, NETLINK_ROUTE } } },
};

static unsigned int condition_count(const struct rule *rule)
{
	unsigned int count = 0;
	while (count < MAX_CONDITIONS && rule->when[count].mask)
		count++;
	return count;
}

static cJSON *append_entry(cJSON *entries, const char *const *names, const char *action)
{
	cJSON *entry = json_append_object(entries);
	cJSON *list = cJSON_AddArrayToObject(entry, "names");
	for (; *names; names++)
		cJSON_AddItemToArray(list, cJSON_CreateString(*names));
	json_add_text(entry, "action", action);
	return entry;
}

static void append_condition(cJSON *arguments, const struct condition *condition)
{
	cJSON *item = json_append_object(arguments);
	json_add_int(item, "index", condition->argument);
	if (condition->mask == ALL_BITS) { /* which no JSON number can hold */
		json_add_text(item, "op", "SCMP_CMP_EQ");
		json_add_int(item, "value", condition->value);
	} else {
		json_add_text(item, "op", "SCMP_CMP_MASKED_EQ");
		json_add_int(item, "value", (int64_t)condition->mask);
		json_add_int(item, "valueTwo", condition->value);
	}
}

static void append_rule(cJSON *entries, const struct rule *rule)
{
	cJSON *entry = append_entry(entries, rule->names, "SCMP_ACT_ALLOW");
	cJSON *arguments = cJSON_AddArrayToObject(entry, "args");
	for (unsigned int i = 0; i < condition_count(rule); i++)
		append_condition(arguments, &rule->when[i]);
}

/*
 * runsc answers EPERM whatever errno a profile names. Handing the call to a tracer gives ENOSYS
 * there, because there is no tracer and ptrace is refused.
 */
static void add_gvisor_refusal(cJSON *profile)
{
	json_add_text(profile, "defaultAction", "SCMP_ACT_TRACE");
}

/* Docker 20.10 ignores defaultErrnoRet and answers EPERM, so clone3 needs an entry of its own. */
static void add_refusal(cJSON *profile, cJSON *entries)
{
	json_add_int(append_entry(entries, NAMES("clone3"), "SCMP_ACT_ERRNO"), "errnoRet", ENOSYS);
	json_add_text(profile, "defaultAction", "SCMP_ACT_ERRNO");
	json_add_int(profile, "defaultErrnoRet", ENOSYS);
}

char *syscalls_docker_profile(bool gvisor)
{
	auto_json cJSON *profile = cJSON_CreateObject();
	cJSON *entries = cJSON_AddArrayToObject(profile, "syscalls");
	if (gvisor)
		add_gvisor_refusal(profile);
	else
		add_refusal(profile, entries);
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		append_rule(entries, &rules[i]);
	struct buf text = { 0 };
	json_print(&text, profile);
	return buf_take(&text);
}

static int allow_rule(scmp_filter_ctx filter, const struct rule *rule)
{
	struct scmp_arg_cmp arguments[MAX_CONDITIONS];
	unsigned int count = condition_count(rule);
	for (unsigned int i = 0; i < count; i++)
		arguments[i] = (struct scmp_arg_cmp){ rule->when[i].argument, SCMP_CMP_MASKED_EQ,
						      rule->when[i].mask, rule->when[i].value };
	for (const char *const *name = rule->names; *name; name++) {
		int number = seccomp_syscall_resolve_name(*name);
		if (number < 0)
			continue;
		int rc = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, number, count, arguments);
		if (rc < 0)
			return rc;
	}
	return 0;
}

static int export_filter(scmp_filter_ctx filter, struct sock_fprog *out)
{
	auto_close int fd = memfd_create("filter", MFD_CLOEXEC);
	if (fd < 0)
		return -errno;
	int rc = seccomp_export_bpf(filter, fd);
	if (rc < 0)
		return rc;
	off_t size = lseek(fd, 0, SEEK_END);
	if (size <= 0 || (size_t)size > BPF_MAXINSNS * sizeof(struct sock_filter))
		return -E2BIG;
	struct sock_filter *code = xcalloc((size_t)size, 1);
	if (pread(fd, code, (size_t)size, 0) != size) {
		free(code);
		return -EIO;
	}
	*out = (struct sock_fprog){ (unsigned short)((size_t)size / sizeof(*code)), code };
	return 0;
}

int syscalls_compile_filter(struct sock_fprog *out)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
	if (!filter)
		return -ENOMEM;
	int rc = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
	/* A binary tree: the kernel runs the filter once for every call number as it loads it. */
	if (rc == 0)
		rc = seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2);
	for (size_t i = 0; rc == 0 && i < ARRAY_SIZE(rules); i++)
		rc = allow_rule(filter, &rules[i]);
	if (rc == 0)
		rc = export_filter(filter, out);
	seccomp_release(filter);
	return rc;
}
