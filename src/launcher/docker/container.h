/* The Docker backend's sandboxes: one container each. These are members of `docker_backend`. */
#pragma once

#include "launcher/docker/client.h"
#include "launcher/docker/container_config.h"
#include "launcher/monitor.h"

struct container;

struct image_passwd {
	struct image_passwd *next;
	const struct language *language;
	struct sandbox_image image;
	struct buf text;
};

struct docker_host {
	struct backend base;
	struct docker *docker;
	struct docker_template common;
	atomic_bool vetted; /* the daemon's abilities were checked since it was last away */
	atomic_bool remaps_uids;
	atomic_bool uses_systemd; /* each container's cgroup is a unit of systemd's */

	/* The containers that are ours, from before Docker hears of them. */
	struct monitor monitor;
	struct container *containers;
	unsigned long serial;
	/* The /etc/passwd of each language's latest image. */
	struct image_passwd *passwds;
};

int container_create(struct backend *backend, const struct sandbox_plan *plan, struct sandbox **out,
		     struct error *err);
int container_set_memory(struct backend *backend, struct sandbox *sandbox, uint64_t bytes,
			 struct error *err);
int container_set_cpu(struct backend *backend, struct sandbox *sandbox, uint64_t quota_us,
		      uint64_t period_us, struct error *err);
int container_set_pids(struct backend *backend, struct sandbox *sandbox, uint64_t count,
		       struct error *err);
int container_usage(struct backend *backend, struct sandbox *sandbox, enum usage_reading reading,
		    struct sandbox_usage *out, struct error *err);
void container_kill(struct backend *backend, struct sandbox *sandbox);
int container_destroy(struct backend *backend, struct sandbox *sandbox, struct error *err);
int container_sweep(struct backend *backend, struct error *err);
