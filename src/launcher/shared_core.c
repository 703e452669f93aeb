#include "launcher/shared_core.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "launcher/cpu_shares.h"
#include "launcher/monitor.h"

#define SAMPLE_MS 100
/* A sandbox is busy for this long after a sample in which it used half of the least quota. */
#define BUSY_MS 1000
#define BUSY_NS (CPU_SHARE_MIN_US * UINT64_C(1000) / 2)

struct member {
	struct sandbox *sandbox;
	char *tenant;
	uint64_t cpu_ns;
	int64_t busy_until_ms;
	/* In force. UINT64_MAX while it is still that of an ordinary job. */
	uint64_t quota_us;
};

struct shared_core {
	struct backend *backend;
	/* No job gets more than DOCKER_CPU_QUOTA's part of a core. */
	uint64_t max_quota_us;
	pthread_t thread;

	struct monitor monitor;
	struct member members[MAX_INTERACTIVE_SLOTS];
	size_t count;
	bool stopping;
};

/* The static functions need the lock. */

static int set_quota(struct shared_core *core, struct member *member, uint64_t quota_us,
		     struct error *err)
{
	int rc = core->backend->ops->set_cpu(core->backend, member->sandbox, quota_us,
					     SHARED_CORE_PERIOD_US, err);
	if (rc == 0)
		member->quota_us = quota_us;
	return rc;
}

/* Quotas are lowered before any is raised, so that their sum never passes a core. */
static int divide(struct shared_core *core, struct error *err)
{
	struct cpu_share shares[MAX_INTERACTIVE_SLOTS];
	for (size_t i = 0; i < core->count; i++)
		shares[i] = (struct cpu_share){ core->members[i].tenant,
						clock_ms() < core->members[i].busy_until_ms };
	cpu_shares_divide(shares, core->count, SHARED_CORE_PERIOD_US);

	int rc = 0;
	for (int raising = 0; raising <= 1; raising++)
		for (size_t i = 0; i < core->count; i++) {
			struct member *member = &core->members[i];
			uint64_t quota_us = MIN(shares[i].quota_us, core->max_quota_us);
			if (quota_us == member->quota_us ||
			    (quota_us > member->quota_us) != raising)
				continue;
			/* An older one's cgroup may have gone with its sandbox. */
			bool is_new = member->quota_us == UINT64_MAX;
			int set = set_quota(core, member, quota_us, is_new ? err : NULL);
			rc = is_new ? set : rc;
		}
	return rc;
}

static void sample(struct member *member)
{
	uint64_t before_ns = member->cpu_ns;
	if (cgroup_cpu_usage(member->sandbox->cgroup, &member->cpu_ns) == 0 &&
	    member->cpu_ns - before_ns >= BUSY_NS)
		member->busy_until_ms = clock_ms() + BUSY_MS;
}

static void *watch(void *context)
{
	struct shared_core *core = context;
	MONITOR_HOLD(&core->monitor);
	while (!core->stopping) {
		for (size_t i = 0; i < core->count; i++)
			sample(&core->members[i]);
		(void)divide(core, NULL);
		monitor_wait(&core->monitor, clock_ms() + (core->count ? SAMPLE_MS : 3600 * 1000));
	}
	return NULL;
}

static void remove_member(struct shared_core *core, size_t index)
{
	free(core->members[index].tenant);
	core->members[index] = core->members[--core->count];
}

int shared_core_join(struct shared_core *core, struct sandbox *sandbox, const char *tenant,
		     struct error *err)
{
	struct member member = { sandbox, .busy_until_ms = clock_ms() + BUSY_MS,
				 .quota_us = UINT64_MAX };
	if (!sandbox->cgroup->version || cgroup_cpu_usage(sandbox->cgroup, &member.cpu_ns) < 0)
		return error_set(err, EIO,
				 "live input needs a worker that can read its containers' cgroups");
	MONITOR_HOLD(&core->monitor);
	if (core->count == ARRAY_SIZE(core->members))
		return error_set(err, EIO, "the worker has too many interactive jobs");
	member.tenant = xstrdup(tenant);
	core->members[core->count++] = member;
	int rc = divide(core, err);
	if (rc < 0)
		remove_member(core, core->count - 1);
	if (core->count == 1)
		monitor_notify(&core->monitor);
	return rc;
}

void shared_core_leave(struct shared_core *core, struct sandbox *sandbox)
{
	core->backend->ops->kill(core->backend, sandbox);
	MONITOR_HOLD(&core->monitor);
	for (size_t i = 0; i < core->count; i++)
		if (core->members[i].sandbox == sandbox) {
			/* Under the least quota, it would take seconds to give up its memory. */
			(void)set_quota(core, &core->members[i], core->max_quota_us, NULL);
			remove_member(core, i);
		}
}

struct shared_core *shared_core_start(const struct settings *settings, struct backend *backend)
{
	struct shared_core *core = xcalloc(1, sizeof(*core));
	core->backend = backend;
	core->max_quota_us = (uint64_t)MAX(settings->docker_cpu_quota * SHARED_CORE_PERIOD_US /
						   settings->docker_cpu_period,
					   CPU_SHARE_MIN_US);
	core->monitor = monitor_new();
	core->thread = thread_start(watch, core);
	return core;
}

void shared_core_stop(struct shared_core *core)
{
	monitor_set_flag(&core->monitor, &core->stopping);
	pthread_join(core->thread, NULL);
	free(core);
}
