/*
 * The system calls that a job may make. One table yields both Docker's seccomp profile and the
 * native backend's filter. A call outside it fails; a call through another ABI kills the caller.
 */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

/*
 * The JSON text that follows "seccomp=" in a container's SecurityOpt; the caller frees it.
 * `gvisor` spells the same rules in the form that runsc needs.
 */
char *syscalls_docker_profile(bool gvisor);

/* The table as a BPF program for seccomp(2); the caller frees out->filter. 0 or -errno. */
int syscalls_compile_filter(struct sock_fprog *out);
