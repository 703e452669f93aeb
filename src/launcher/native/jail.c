/*
 * The new process starts as root, in the launcher's view of the host. It builds the sandbox, gives
 * up every privilege and only then executes the supervisor. It has seen nothing of a job by then.
 */
#include "launcher/native/jail.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/io.h"
#include "launcher/backend.h"
#include "launcher/native/clone.h"
#include "launcher/native/jail_root.h"

/* P_PIDFD, which glibc has only since 2.36. */
#define WAIT_FOR_PIDFD ((idtype_t)3)

#define EXIT_WAIT_MS 1000
/* The kernel numbers namespaces from here up, and gives out the lowest number that is free. */
#define FIRST_NAMESPACE_INODE 0xf0000000U

/*
 * No two pid namespaces on one kernel have the same inode number, and this one keeps its number
 * until its last process is gone. A uid made from it is therefore shared with no running job of
 * any instance, in any container, and a crash leaves no lock behind.
 */
static uid_t choose_uid(const struct jail *jail)
{
	struct stat pid_namespace;
	jail_must(jail, stat("/proc/self/ns/pid", &pid_namespace), "identify the pid namespace");
	uint64_t offset = (uint64_t)pid_namespace.st_ino - FIRST_NAMESPACE_INODE;
	errno = ERANGE;
	jail_must(jail, offset < JAIL_UID_RANGE ? 0 : -1, "choose a uid");
	return jail->plan->uid_base + (uid_t)offset;
}

static void set_up_network(const struct jail *jail)
{
	jail_must(jail, sethostname(JAIL_HOSTNAME, strlen(JAIL_HOSTNAME)), "set the host name");
	jail_must(jail, setdomainname("", 0), "clear the domain name");
	auto_close int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	jail_must(jail, fd, "open a socket");
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	jail_must(jail, ioctl(fd, SIOCSIFFLAGS, &loopback), "bring up the loopback");
}

static void enter_cgroup(const struct jail *jail)
{
	if (jail->plan->cgroup->version == 1) { /* on v2 the process was born there */
		int rc = cgroup_enter(jail->plan->cgroup);
		errno = -rc;
		jail_must(jail, rc, "enter the control group");
	}
	jail_must(jail, unshare(CLONE_NEWCGROUP), "make a cgroup namespace");
}

static void set_up_descriptors(const struct jail *jail)
{
	int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	jail_must(jail, null, "open /dev/null");
	jail_must(jail, dup2(jail->plan->stream_fd, STDIN_FILENO), "set stdin");
	jail_must(jail, dup2(jail->plan->stream_fd, STDOUT_FILENO), "set stdout");
	jail_must(jail, dup2(null, STDERR_FILENO), "set stderr");
	jail_must(jail, close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC),
		  "close the launcher's descriptors");
}

static void set_limits(const struct jail *jail)
{
	const struct rlimit files = { SANDBOX_OPEN_FILES, SANDBOX_OPEN_FILES };
	const struct rlimit stack = { 8 * MIB, RLIM_INFINITY };
	const struct rlimit none = { 0, 0 };
	jail_must(jail, setrlimit(RLIMIT_NOFILE, &files), "limit open files");
	jail_must(jail, setrlimit(RLIMIT_STACK, &stack), "lift the stack limit");
	/* Only a limit of 1 keeps a crash from starting the handler in the host's core_pattern. */
	const struct rlimit one = { 1, 1 };
	if (setrlimit(RLIMIT_CORE, &one) < 0)
		jail_must(jail, setrlimit(RLIMIT_CORE, &none), "turn off core dumps");
	/* A real-time policy would not be bound by the CPU quota. */
	jail_must(jail, setrlimit(RLIMIT_RTPRIO, &none), "turn off real-time scheduling");
	jail_must(jail, setrlimit(RLIMIT_NICE, &none), "turn off raising the priority");
}

/* By raw system calls: libc's would signal the threads that it believes this process has. */
static void drop_privileges(const struct jail *jail)
{
	for (unsigned long capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; capability++)
		jail_must(jail, prctl(PR_CAPBSET_DROP, capability), "empty the bounding set");
	uid_t id = jail->uid;
	jail_must(jail, syscall(SYS_setgroups, 0, NULL), "drop the groups");
	jail_must(jail, syscall(SYS_setresgid, id, id, id), "set the gid");
	jail_must(jail, syscall(SYS_setresuid, id, id, id), "set the uid");

	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };
	jail_must(jail, syscall(SYS_capset, &header, none), "drop the capabilities");
	jail_must(jail, prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L), "set no-new-privileges");
	/* A change of uid clears this, so it comes after. */
	jail_must(jail, prctl(PR_SET_PDEATHSIG, (long)SIGKILL), "follow the launcher's death");
	jail_must(jail, syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, jail->plan->filter),
		  "load the seccomp filter");
}

static void become_supervisor(void *context)
{
	struct jail jail = *(const struct jail *)context;
	jail.uid = choose_uid(&jail);
	jail_must(&jail, setsid(), "leave the terminal");
	set_up_network(&jail);
	jail_enter_root(&jail);
	enter_cgroup(&jail);
	set_up_descriptors(&jail);
	set_limits(&jail);
	drop_privileges(&jail);

	char name[] = "cee-supervisor";
	char *const argv[] = { name, NULL };
	jail_must(&jail, fexecve(jail.plan->supervisor_fd, argv, jail.plan->env),
		  "execute the supervisor");
}

static long clone_into_namespaces(struct jail *jail, int *pidfd)
{
	const struct cgroup *cgroup = jail->plan->cgroup;
	struct clone_args args = {
		.flags = CLONE_PIDFD | CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC |
			 CLONE_NEWUTS,
		.pidfd = (uintptr_t)pidfd,
		.exit_signal = SIGCHLD,
	};
	if (cgroup->version == 2) { /* moving there later would wait for an RCU grace period */
		args.flags |= CLONE_INTO_CGROUP;
		args.cgroup = (uint64_t)cgroup->dir[0];
	}
	return clone_and_run(args, jail->plan->stack, become_supervisor, jail);
}

/* The pipe closes unwritten when the supervisor is executed. */
static int await_start(int report_fd, int64_t timeout_ms, struct error *err)
{
	int rc = io_wait(report_fd, POLLIN, clock_ms() + timeout_ms);
	if (rc < 0)
		return error_set(err, rc, "the sandbox did not start: %s", strerror(-rc));
	struct jail_failure report = { 0 };
	ssize_t count = read(report_fd, &report, sizeof(report));
	if (count < 0)
		return error_errno(err, "cannot hear from the sandbox");
	if (count == 0)
		return 0;
	return error_set(err, EIO, "the sandbox could not %s: %s", report.step,
			 strerror(report.code));
}

int jail_start(const struct jail_plan *plan, int *pidfd, struct error *err)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe");
	auto_close int reader = ends[0];
	struct jail jail = { .plan = plan, .report_fd = ends[1] };
	long pid = clone_into_namespaces(&jail, pidfd);
	/* The child may be using our errno, so nothing may set it now, as close_fd() would. */
	close(ends[1]);
	if (pid < 0) {
		*pidfd = -1; /* a clone that fails late has written a number that it then gave up */
		return error_set(err, EIO, "cannot make the sandbox's namespaces: %s",
				 strerror((int)-pid));
	}
	int rc = await_start(reader, plan->start_timeout_ms, err);
	if (rc == 0)
		return 0;
	jail_kill(*pidfd);
	/* It may be reading the plan on another core until the signal reaches it. */
	(void)io_wait(*pidfd, POLLIN, clock_ms() + EXIT_WAIT_MS);
	return rc;
}

void jail_kill(int pidfd)
{
	(void)syscall(SYS_pidfd_send_signal, pidfd, SIGKILL, NULL, 0);
}

int jail_reap(int pidfd, int64_t deadline_ms)
{
	if (io_wait(pidfd, POLLIN, deadline_ms) < 0)
		return -ETIMEDOUT;
	siginfo_t info;
	(void)waitid(WAIT_FOR_PIDFD, (id_t)pidfd, &info, WEXITED | WNOHANG);
	return 0;
}
