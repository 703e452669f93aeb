/*
 * Keeps programs from ending the supervisor, whose uid they share. Linux lets them lower its
 * resource limits and priority, and gVisor lets them kill it; either would cost them their verdict.
 */
#pragma once

/* Adds a seccomp filter, which programs inherit. As prctl(): 0, or -1 with errno. */
int shield_raise(void);
