#include "launcher/monitor.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"

#define THREAD_STACK_BYTES MIB

struct monitor *monitor_lock(struct monitor *monitor)
{
	pthread_mutex_lock(&monitor->mutex);
	return monitor;
}

void monitor_unlock(struct monitor *monitor)
{
	pthread_mutex_unlock(&monitor->mutex);
}

void monitor_wait(struct monitor *monitor, int64_t deadline_ms)
{
	struct timespec until = { deadline_ms / 1000, deadline_ms % 1000 * NS_PER_MS };
	pthread_cond_clockwait(&monitor->changed, &monitor->mutex, CLOCK_MONOTONIC, &until);
}

void monitor_notify(struct monitor *monitor)
{
	pthread_cond_broadcast(&monitor->changed);
}

void monitor_set_flag(struct monitor *monitor, bool *flag)
{
	MONITOR_HOLD(monitor);
	*flag = true;
	monitor_notify(monitor);
}

pthread_t thread_start(void *(*run)(void *), void *context)
{
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
	pthread_t thread;
	int rc = pthread_create(&thread, &attributes, run, context);
	pthread_attr_destroy(&attributes);
	if (rc != 0) {
		log_error("cannot start a thread: %s", strerror(rc));
		_exit(EXIT_FAILURE);
	}
	return thread;
}
