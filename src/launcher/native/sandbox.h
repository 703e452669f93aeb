/* The native backend's sandboxes: a control group, and a jail in it. */
#pragma once

#include <linux/filter.h>
#include <pthread.h>
#include <stdatomic.h>

#include "launcher/backend.h"
#include "launcher/cgroup/cgroup.h"
#include "launcher/owner.h"

struct native_sandbox;

struct native {
	struct backend base;
	const struct settings *settings;
	struct owner owner;
	struct cgroup parent;
	struct sock_fprog filter;
	int supervisor_fd;
	atomic_ullong made;
	/* Sandboxes that were killed but would not go; a sweep tries again. */
	pthread_mutex_t stuck_lock;
	struct native_sandbox *stuck;
};

static inline struct native *native_of(struct backend *backend)
{
	return (struct native *)backend;
}

/* Members of `native_backend`. */
int native_sandbox_create(struct backend *backend, const struct sandbox_plan *plan,
			  struct sandbox **out, struct error *err);
int native_sandbox_set_memory(struct backend *backend, struct sandbox *base, uint64_t bytes,
			      struct error *err);
int native_sandbox_set_cpu(struct backend *backend, struct sandbox *base, uint64_t quota_us,
			   uint64_t period_us, struct error *err);
int native_sandbox_set_pids(struct backend *backend, struct sandbox *base, uint64_t count,
			    struct error *err);
int native_sandbox_usage(struct backend *backend, struct sandbox *base, enum usage_reading reading,
			 struct sandbox_usage *out, struct error *err);
void native_sandbox_kill(struct backend *backend, struct sandbox *base);
int native_sandbox_destroy(struct backend *backend, struct sandbox *base, struct error *err);
int native_sandbox_sweep(struct backend *backend, struct error *err);

/* Makes a control group with every limit, and removes it again. */
int native_sandbox_try_limits(struct native *native, struct error *err);
/* Removes those of the stuck sandboxes whose processes have gone by now. */
void native_sandbox_retry_stuck(struct native *native);
