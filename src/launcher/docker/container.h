/* The Docker backend's sandboxes: one container each. container_create.h makes them. */
#pragma once

#include "launcher/docker/client.h"
#include "launcher/docker/container_config.h"
#include "launcher/monitor.h"

struct container {
	struct sandbox base;
	struct container *next;
	char name[96];
	char id[65];	     /* empty until the daemon has answered */
	pid_t pid;	     /* 0 if we cannot see it */
	struct cgroup group; /* closed if we cannot see it */
	struct sandbox_usage usage;
	bool killed;
};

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

static inline struct docker_host *docker_host_of(struct backend *backend)
{
	return (struct docker_host *)backend;
}

/* Names a container that Docker does not have yet. Sweeps pass over it until it is freed. */
struct container *container_new(struct docker_host *host, uid_t uid);
/* Closes its descriptors, and leaves Docker's container as it is. */
void container_free(struct docker_host *host, struct container *container);

/* `call.path` is what follows the container's id. */
int container_call(struct docker_host *host, const char *id, struct docker_call call,
		   cJSON **answer, struct error *err);
int container_inspect(struct docker_host *host, const struct container *container, cJSON **out,
		      struct error *err);
/* Removes it from Docker, even if it runs. One that is gone already counts as removed. */
int container_remove(struct docker_host *host, const char *id, struct error *err);

/* Members of `docker_backend`. */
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
