/* The description of a sandbox's container: everything that Docker is asked to enforce. Pure. */
#pragma once

#include <stdatomic.h>

#include "base/json.h"
#include "launcher/backend.h"
#include "launcher/owner.h"

#define DOCKER_INSTANCE_LABEL "cee.instance"
#define DOCKER_LAUNCHER_LABEL "cee.launcher"

/* The names in a container's own folder: see own_files.h. */
#define DOCKER_OWN_SUPERVISOR "supervisor"
#define DOCKER_OWN_HOSTS "hosts"
#define DOCKER_OWN_PASSWD "passwd"
#define DOCKER_OWN_SOCKET "socket"

/* What all of a launcher's containers have in common. */
struct docker_template {
	const struct settings *settings;
	struct owner owner;
	char *supervisor_path;
	char *hosts_path;
	char *seccomp_profile;
	bool gvisor;
	bool cgroup_v2;
	atomic_bool core_limit_is_stuck; /* the daemon cannot raise it from 0 */
};

/* What sets one container apart from the others of its plan. */
struct docker_identity {
	uid_t uid;
	const char *own_files; /* its folder; NULL mounts the installed files, and no /etc/passwd */
	int listening_fd;      /* the socket in that folder */
};

/* The container's limit for a sandbox's: gVisor's kernel lives inside it too. */
int64_t docker_container_memory(const struct docker_template *common, uint64_t sandbox_bytes);

/* The body of a create call. `volumes` is the image's Config.Volumes, or NULL. */
cJSON *docker_container_config(const struct docker_template *common,
			       const struct sandbox_plan *plan,
			       const struct docker_identity *identity, const cJSON *volumes);
