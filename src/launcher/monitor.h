/* A mutex and a condition with deadlines, shared by the launcher's threads. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/cleanup.h"

struct monitor {
	pthread_mutex_t mutex;
	pthread_cond_t changed;
};

static inline struct monitor monitor_new(void)
{
	return (struct monitor){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };
}

struct monitor *monitor_lock(struct monitor *monitor);
void monitor_unlock(struct monitor *monitor);
/* Returns at the deadline, after monitor_notify(), or for no reason. */
void monitor_wait(struct monitor *monitor, int64_t deadline_ms);
void monitor_notify(struct monitor *monitor);
/* Takes the lock to set a flag that it guards, and wakes those who wait. */
void monitor_set_flag(struct monitor *monitor, bool *flag);

static inline void monitor_leave(struct monitor **held)
{
	monitor_unlock(*held);
}

/* Holds the lock until the end of the scope. */
#define MONITOR_HOLD(which)                                                                        \
	UNUSED CLEANUP(monitor_leave)                                                              \
	struct monitor *held_ = monitor_lock(which)

/* Like an allocation, this ends the process if it fails. */
pthread_t thread_start(void *(*run)(void *), void *context);
