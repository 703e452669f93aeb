#include "supervisor/shield.h"

#include <endian.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/cleanup.h"

/* The half of an argument that holds a pid. */
#define PID_OFFSET(argument)                                                                       \
	(offsetof(struct seccomp_data, args) + sizeof(uint64_t) * (argument) +                     \
	 (BYTE_ORDER == BIG_ENDIAN ? 4 : 0))
#define STEPS_PER_CALL 5

/* Linux drops a signal to pid 1 and reports success, so those calls do the same. */
static const struct {
	uint32_t number, pid_argument, error;
} calls[] = {
	{ SYS_kill, 0, 0 },
	{ SYS_tkill, 0, 0 },
	{ SYS_tgkill, 0, 0 },
	{ SYS_rt_sigqueueinfo, 0, 0 },
	{ SYS_rt_tgsigqueueinfo, 0, 0 },
	{ SYS_prlimit64, 0, EPERM },
	{ SYS_setpriority, 1, EPERM },
	{ SYS_sched_setaffinity, 0, EPERM },
	{ SYS_sched_setattr, 0, EPERM },
	{ SYS_sched_setscheduler, 0, EPERM },
};

/* The sandbox's own filter has already refused every other ABI. */
int shield_raise(void)
{
	const struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	struct sock_filter steps[ARRAY_SIZE(calls) * STEPS_PER_CALL + 2];
	struct sock_filter *step = steps;
	*step++ = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
					       offsetof(struct seccomp_data, nr));
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		*step++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i].number,
						       0, STEPS_PER_CALL - 1);
		*step++ = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
						       PID_OFFSET(calls[i].pid_argument));
		*step++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 1, 0, 1);
		*step++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K,
						       SECCOMP_RET_ERRNO | calls[i].error);
		*step++ = allow;
	}
	*step = allow;
	struct sock_fprog program = { ARRAY_SIZE(steps), steps };
	return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}
