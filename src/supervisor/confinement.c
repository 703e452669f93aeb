#include "supervisor/confinement.h"

#include <endian.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/slice.h"

/* The half of an argument that holds an int. */
#define INT_OFFSET(argument)                                                                       \
	(offsetof(struct seccomp_data, args) + sizeof(uint64_t) * (argument) +                     \
	 (BYTE_ORDER == BIG_ENDIAN ? 4 : 0))
#define STEPS_PER_CALL 5

/*
 * A call ends with `error` if that argument has that value, which is mostly our pid. Linux drops a
 * signal to pid 1 and reports success, so those calls do the same.
 */
static const struct {
	uint32_t number, argument, value, error;
} calls[] = {
	{ SYS_kill, 0, 1, 0 },
	{ SYS_tkill, 0, 1, 0 },
	{ SYS_tgkill, 0, 1, 0 },
	{ SYS_rt_sigqueueinfo, 0, 1, 0 },
	{ SYS_rt_tgsigqueueinfo, 0, 1, 0 },
	{ SYS_prlimit64, 0, 1, EPERM },
	{ SYS_setpriority, 1, 1, EPERM },
	{ SYS_setpriority, 0, PRIO_USER, EPERM },
	{ SYS_sched_setaffinity, 0, 1, EPERM },
	{ SYS_sched_setattr, 0, 1, EPERM },
	{ SYS_sched_setscheduler, 0, 1, EPERM },
	/* These would fake a terminal's input, and load the kernel's code for other protocols. */
	{ SYS_ioctl, 1, TIOCSTI, EPERM },
	{ SYS_ioctl, 1, TIOCSETD, EPERM },
};

int confinement_change_user(const char *number, struct error *err)
{
	int64_t id;
	if (slice_to_int(slice_of(number), 1, INT32_MAX, &id) < 0)
		return error_set(err, EINVAL, "the supervisor's argument is not a uid");
	for (int capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; capability++)
		if (prctl(PR_CAPBSET_DROP, capability) < 0)
			return error_errno(err, "cannot drop capability %d", capability);

	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };
	if (setgroups(0, NULL) < 0 || setresgid((gid_t)id, (gid_t)id, (gid_t)id) < 0 ||
	    setresuid((uid_t)id, (uid_t)id, (uid_t)id) < 0 ||
	    syscall(SYS_capset, &header, none) < 0)
		return error_errno(err, "cannot give up root");
	return 0;
}

/* A runtime may drop a protection without a word, so look before any job runs. */
static int check_confinement(struct error *err)
{
	if (getuid() == 0 || geteuid() == 0)
		return error_set(err, EPERM, "the sandbox runs as root");
	if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1)
		return error_set(err, EPERM, "the sandbox lacks no-new-privileges");
	if (prctl(PR_GET_SECCOMP) != SECCOMP_MODE_FILTER)
		return error_set(err, EPERM,
				 "the sandbox has no seccomp filter (runsc needs --oci-seccomp)");
	return 0;
}

/* The sandbox's own filter has already refused every other ABI. */
static int add_filter(void)
{
	struct sock_filter steps[ARRAY_SIZE(calls) * STEPS_PER_CALL + 1];
	struct sock_filter *step = steps;
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		*step++ = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
						       offsetof(struct seccomp_data, nr));
		*step++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i].number,
						       0, STEPS_PER_CALL - 2);
		*step++ = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
						       INT_OFFSET(calls[i].argument));
		*step++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i].value, 0,
						       1);
		*step++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K,
						       SECCOMP_RET_ERRNO | calls[i].error);
	}
	*step = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	struct sock_fprog program = { ARRAY_SIZE(steps), steps };
	return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

int confinement_complete(struct error *err)
{
	int rc = check_confinement(err);
	if (rc == 0 && add_filter() < 0)
		return error_errno(err, "cannot protect the supervisor");
	return rc;
}

int confinement_keep_cores(struct error *err)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sched_setaffinity, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { ARRAY_SIZE(steps), steps };
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) < 0)
		return error_errno(err, "cannot keep the program on its core");
	return 0;
}
