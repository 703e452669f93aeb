/* The native backend's sandboxes: a control group, and a jail in it. */
#pragma once

#include <linux/filter.h>
#include <pthread.h>
#include <stdatomic.h>

#include "launcher/backend.h"
#include "launcher/cgroup.h"
#include "launcher/owner.h"

struct box;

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
	struct box *stuck;
};

static inline struct native *native_of(struct backend *backend)
{
	return (struct native *)backend;
}

/* Members of `native_backend`. */
int box_create(struct backend *backend, const struct sandbox_spec *spec, struct sandbox **out,
	       struct error *err);
int box_set_memory(struct backend *backend, struct sandbox *sandbox, uint64_t bytes,
		   struct error *err);
int box_usage(struct backend *backend, struct sandbox *sandbox, bool ended,
	      struct sandbox_usage *out, struct error *err);
void box_kill(struct backend *backend, struct sandbox *sandbox);
int box_destroy(struct backend *backend, struct sandbox *sandbox, struct error *err);
int box_sweep(struct backend *backend, struct error *err);

/* Makes a control group with every limit, and removes it again. */
int box_try_limits(struct native *native, struct error *err);
/* Removes those of the stuck sandboxes whose processes have gone by now. */
void box_retry_stuck(struct native *native);
