#include "launcher/docker/container_create.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "launcher/docker/container.h"
#include "launcher/docker/container_file.h"
#include "launcher/docker/direct_socket.h"
#include "launcher/docker/image.h"
#include "launcher/docker/own_files.h"
#include "launcher/docker/passwd.h"
#include "launcher/docker/scope.h"
#include "launcher/docker/uids.h"

/* runc needs more to start a container than the smallest job gets. */
#define START_BYTES (16 * MIB)
#define MAX_UID_DRAWS 20

static const struct docker_identity as_nobody = { .uid = NOBODY_ID };

static uint64_t start_bytes(const struct docker_host *host, const struct sandbox_plan *plan)
{
	return host->common.gvisor ? plan->memory_bytes : MAX(plan->memory_bytes, START_BYTES);
}

/* -EEXIST if the name is taken. */
static int define(struct docker_host *host, struct container *container,
		  const struct sandbox_plan *plan, const struct docker_identity *identity,
		  struct error *err)
{
	struct sandbox_image found;
	auto_json cJSON *image = NULL;
	int rc = docker_image_inspect(host->docker, plan->image->id, &found, &image, err);
	if (rc < 0)
		return rc;
	const cJSON *volumes = json_get(json_get(image, "Config"), "Volumes");
	struct sandbox_plan first = *plan;
	first.memory_bytes = start_bytes(host, plan);
	auto_json cJSON *body = docker_container_config(&host->common, &first, identity, volumes);
	auto_free char *path = xasprintf("/containers/create?name=%s", container->name);
	auto_json cJSON *answer = NULL;
	rc = docker_call(host->docker, &(struct docker_call){ "POST", path, body }, &answer, err);
	if (rc < 0)
		return rc;
	snprintf(container->id, sizeof(container->id), "%s", json_get_text(answer, "Id", ""));
	return container->id[0] ? 0 : error_set(err, EBADMSG, "Docker gave the container no id");
}

static int start(struct docker_host *host, struct container *container, struct error *err)
{
	int fd = docker_attach(host->docker, container->id, err);
	if (fd < 0)
		return fd;
	container->base.fd = fd;
	int rc = container_call(host, container->id, (struct docker_call){ "POST", "/start" }, NULL,
				err);
	auto_json cJSON *details = NULL;
	if (rc == 0)
		rc = container_inspect(host, container, &details, err);
	if (rc < 0)
		return rc;

	pid_t pid = (pid_t)json_get_int(json_get(details, "State"), "Pid", 0);
	if (pid > 0 && cgroup_open_pid(pid, container->id, &container->group) == 0)
		container->pid = pid;
	return 0;
}

/*
 * Removes a container that has served no job, and returns `rc`, unless the daemon turns out to be
 * away: one that is going down fails in many ways, and none of them is the job's fault.
 */
static int discard(struct docker_host *host, struct container *container, int rc)
{
	int last = rc;
	if (rc != -EHOSTDOWN)
		last = container->id[0] ? container_remove(host, container->id, NULL)
					: docker_ping(host->docker, NULL);
	container_free(host, container);
	return rc < 0 && last == -EHOSTDOWN ? last : rc;
}

/* Which uid a remapped one is on the host shows only once a process has it. */
static int check_host_uid(struct docker_host *host, const struct container *container,
			  struct error *err)
{
	uid_t uid;
	if (host->common.gvisor || !host->remaps_uids || !container->pid ||
	    docker_host_uid_of(container->pid, &uid) < 0 ||
	    !docker_uid_is_reserved(host->common.settings, uid))
		return 0;
	return error_set(err, EEXIST,
			 "Docker maps one to %u, which is an account's or a native job's", uid);
}

/* A limit on a cgroup that we cannot see goes through the daemon, which refuses under gVisor. */
static bool may_tell_systemd(const struct docker_host *host, const struct container *container)
{
	return host->uses_systemd && scope_can_be_set() &&
	       (container->group.version || !host->common.gvisor);
}

/* -EEXIST if the identity's uid is taken. */
static int create_as(struct docker_host *host, const struct sandbox_plan *plan,
		     const struct docker_identity *identity, struct sandbox **out,
		     struct error *err)
{
	struct container *container = container_new(host, identity->uid);
	int rc = define(host, container, plan, identity, err);
	if (rc == 0)
		rc = start(host, container, err);
	if (rc == 0)
		rc = check_host_uid(host, container, err);
	if (rc == 0 && identity->own_files)
		container->base.direct_fd =
			docker_socket_accept(identity->listening_fd, container->base.fd,
					     container->pid, host->remaps_uids ? 0 : identity->uid,
					     host->common.settings->docker_call_timeout_ms);
	/* Some versions of runc do not tell systemd that the container may use no swap. */
	if (rc == 0 &&
	    (start_bytes(host, plan) != plan->memory_bytes || may_tell_systemd(host, container)))
		rc = container_set_memory(&host->base, &container->base, plan->memory_bytes, err);
	if (rc < 0)
		return discard(host, container, rc);
	*out = &container->base;
	return 0;
}

/* Needs the lock. */
static struct image_passwd *passwd_of(struct docker_host *host, const struct language *language)
{
	struct image_passwd **next = &host->passwds;
	while (*next && (*next)->language != language)
		next = &(*next)->next;
	if (!*next) {
		*next = xcalloc(1, sizeof(**next));
		(*next)->language = language;
	}
	return *next;
}

static bool recall_passwd(struct docker_host *host, const struct sandbox_plan *plan,
			  struct buf *out)
{
	MONITOR_HOLD(&host->monitor);
	const struct image_passwd *known = passwd_of(host, plan->language);
	if (strcmp(known->image.id, plan->image->id) != 0)
		return false;
	buf_add_slice(out, buf_slice(&known->text));
	return true;
}

/* The daemon shows an image's files only in a container, so the first time one is made for that. */
static int read_image_passwd(struct docker_host *host, const struct sandbox_plan *plan,
			     struct buf *out, struct error *err)
{
	if (recall_passwd(host, plan, out))
		return 0;
	struct container *container = container_new(host, NOBODY_ID);
	int rc = define(host, container, plan, &as_nobody, err);
	if (rc == 0)
		rc = docker_read_file(host->docker, container->id, "/etc/passwd", out, err);
	rc = discard(host, container, rc);
	if (rc < 0)
		return rc;
	MONITOR_HOLD(&host->monitor);
	struct image_passwd *known = passwd_of(host, plan->language);
	known->image = *plan->image;
	buf_truncate(&known->text, 0);
	buf_add_slice(&known->text, buf_slice(out));
	return 0;
}

/* -EEXIST if the uid that it drew is taken. */
static int create_with_own_uid(struct docker_host *host, const struct sandbox_plan *plan,
			       struct slice image_passwd, struct sandbox **out, struct error *err)
{
	uid_t uid = docker_draw_uid(host->common.settings, host->remaps_uids);
	if (docker_uid_is_reserved(host->common.settings, uid))
		return error_set(err, EEXIST, "%u is an account's", uid);
	auto_buf struct buf passwd = { 0 };
	docker_passwd_for_uid(image_passwd, uid, &passwd);
	auto_own_files char *folder = NULL;
	int rc = docker_own_files_make(&host->common, buf_slice(&passwd), &folder, err);
	auto_close int listening_fd = rc < 0 ? rc : docker_own_files_listen(folder, err);
	if (listening_fd < 0) {
		host->vetted = false; /* so the worker takes no job until it can write them */
		return -EHOSTDOWN;
	}
	rc = create_as(host, plan, &(struct docker_identity){ uid, folder, listening_fd }, out,
		       err);
	if (rc == -EIO && strstr(err->message, "source path does not exist"))
		error_prefix(err, "the daemon must see the same DOCKER_FILES_DIR as the worker");
	return rc;
}

static int create(struct docker_host *host, const struct sandbox_plan *plan, struct sandbox **out,
		  struct error *err)
{
	/* Each gVisor sandbox has a kernel of its own, with its own allowances and locks. */
	if (host->common.gvisor)
		return create_as(host, plan, &as_nobody, out, err);

	auto_buf struct buf passwd = { 0 };
	int rc = read_image_passwd(host, plan, &passwd, err);
	if (rc < 0)
		return rc;
	for (int draws = 0; draws < MAX_UID_DRAWS; draws++) {
		rc = create_with_own_uid(host, plan, buf_slice(&passwd), out, err);
		if (rc != -EEXIST)
			return rc;
	}
	return error_wrap(err, rc, "cannot find a free uid");
}

int container_create(struct backend *backend, const struct sandbox_plan *plan, struct sandbox **out,
		     struct error *err)
{
	struct docker_host *host = docker_host_of(backend);
	int rc = create(host, plan, out, err);
	/*
	 * sudo leaves a daemon a hard RLIMIT_CORE of 0, which root in a container may not raise.
	 * The supervisor then keeps that limit, as it does on the native backend.
	 */
	if (rc != -EIO || !strstr(err->message, "rlimit type 4: operation not permitted"))
		return rc;
	host->common.core_limit_is_stuck = true;
	return create(host, plan, out, err);
}
