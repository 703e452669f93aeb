#include "launcher/warm_pool.h"

#include <poll.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/amount.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "job/limits.h"
#include "launcher/demand.h"
#include "launcher/monitor.h"
#include "launcher/runtime_start.h"
#include "protocol/launcher_messages.h"

#define THREADS 4
/* Past this many used sandboxes, a job must destroy one before it gets its own. */
#define MAX_BACKLOG 8
/*
 * Refilling and destroying take CPU time, so they wait while a short job runs, and then while its
 * result travels to the client.
 */
#define JOB_PAUSE_MS 500
#define RESULT_PAUSE_MS 4
/* No runtime is started for this long after jobs have had every core. */
#define CROWDED_PAUSE_MS 1000
#define INSPECT_MS 1000
#define RETRY_MS 5000

struct entry {
	struct entry *next;
	struct pooled_sandbox held;
	/* What it needs of SANDBOX_COMPILER_SCRATCH, if that is more than usual. */
	uint64_t scratch_bytes;
	/* What it has taken of the memory budget. */
	uint64_t counted_bytes;
};

struct warm_pool {
	const struct settings *settings;
	const struct languages *languages;
	struct backend *backend;
	struct health *health;
	struct memory_budget *budget;
	pthread_t threads[THREADS];
	size_t cores, max_filling;

	struct monitor monitor;
	struct entry *ready, *used;
	/* `filling` includes those whose runtime is being started, and `taken` are with jobs. */
	size_t ready_count, used_count, filling, starting, taken;
	/* Of the runtimes that wait, or are being started. */
	uint64_t runtime_bytes;
	struct demand demand;
	int64_t retry_ms[LANGUAGES_MAX];
	int64_t resume_ms, next_inspection_ms, crowded_until_ms;
	uint64_t hits, misses, runtime_hits;
	bool stopping;
};

static void free_entry(struct warm_pool *pool, struct entry *entry)
{
	memory_budget_give_back(pool->budget, entry->counted_bytes);
	free(entry);
}

static uint64_t usual_scratch_bytes(const struct language *language)
{
	return language->compile_command[0]
		       ? (uint64_t)MAX(language->compile_memory_mb, language->tmpfs_mb) * MIB
		       : 0;
}

/* These two call the backend, so the lock must not be held. */

static void destroy(struct warm_pool *pool, struct entry *entry)
{
	struct error err;
	if (pool->backend->ops->destroy(pool->backend, entry->held.sandbox, &err) < 0)
		log_warn("a sandbox will be removed later: %s", err.message);
	free_entry(pool, entry);
}

static int create(struct warm_pool *pool, struct entry *entry, bool for_proof, struct error *err)
{
	const struct language *language = &pool->languages->items[entry->held.language];
	int rc = health_image(pool->health, entry->held.language, for_proof, &entry->held.image,
			      err);
	if (rc < 0)
		return rc;
	struct sandbox_plan plan = { language, &entry->held.image, entry->held.memory_bytes,
				     (uint64_t)language->tmpfs_mb * MIB,
				     MAX(usual_scratch_bytes(language), entry->scratch_bytes) };
	rc = pool->backend->ops->create(pool->backend, &plan, &entry->held.sandbox, err);
	if (rc == -EHOSTDOWN)
		health_report_away(pool->health, err);
	return rc < 0 ? error_wrap(err, rc, "cannot make a sandbox for %s", language->id) : 0;
}

/* From here on, a static function needs the lock unless it takes it. */

static uint64_t runtime_bytes_of(const struct warm_pool *pool, const struct entry *entry)
{
	return (uint64_t)pool->languages->items[entry->held.language].waiting_runtime_mb * MIB;
}

/* While it is ready, or on its way there. */
static void count_in(struct warm_pool *pool, const struct entry *entry)
{
	struct demand_language *demand = &pool->demand.languages[entry->held.language];
	demand->warm++;
	demand->runtimes += entry->held.runtime_waits;
	pool->runtime_bytes += entry->held.runtime_waits ? runtime_bytes_of(pool, entry) : 0;
}

static void count_out(struct warm_pool *pool, const struct entry *entry)
{
	struct demand_language *demand = &pool->demand.languages[entry->held.language];
	demand->warm--;
	demand->runtimes -= entry->held.runtime_waits;
	pool->runtime_bytes -= entry->held.runtime_waits ? runtime_bytes_of(pool, entry) : 0;
}

static void add_ready(struct warm_pool *pool, struct entry *entry)
{
	entry->next = pool->ready;
	pool->ready = entry;
	pool->ready_count++;
	count_in(pool, entry);
}

static struct entry *unlink_ready(struct warm_pool *pool, struct entry **next)
{
	struct entry *entry = *next;
	*next = entry->next;
	pool->ready_count--;
	count_out(pool, entry);
	return entry;
}

/* One with a runtime or one without, as asked, if the language has both. */
static struct entry *take_ready(struct warm_pool *pool, size_t language, bool with_runtime)
{
	struct entry **best = NULL;
	for (struct entry **next = &pool->ready; *next; next = &(*next)->next)
		if ((*next)->held.language == language &&
		    (!best || (*best)->held.runtime_waits != with_runtime))
			best = next;
	return best ? unlink_ready(pool, best) : NULL;
}

static void add_used(struct warm_pool *pool, struct entry *entry)
{
	struct entry **next = &pool->used;
	while (*next)
		next = &(*next)->next;
	*next = entry;
	entry->next = NULL;
	pool->used_count++;
	monitor_notify(&pool->monitor);
}

static bool destroy_oldest(struct warm_pool *pool)
{
	struct entry *entry = pool->used;
	if (!entry)
		return false;
	pool->used = entry->next;
	pool->used_count--;
	monitor_unlock(&pool->monitor);
	destroy(pool, entry);
	monitor_lock(&pool->monitor);
	return true;
}

static bool has_ended(const struct entry *entry)
{
	struct pollfd stream = { entry->held.sandbox->fd, POLLRDHUP };
	return poll(&stream, 1, 0) > 0;
}

static bool is_stale(struct warm_pool *pool, const struct entry *entry)
{
	struct sandbox_image image;
	return has_ended(entry) ||
	       health_image(pool->health, entry->held.language, false, &image, NULL) ||
	       image.revision != entry->held.image.revision;
}

static void inspect(struct warm_pool *pool)
{
	int64_t now_ms = clock_ms();
	if (now_ms < pool->next_inspection_ms)
		return;
	pool->next_inspection_ms = now_ms + INSPECT_MS;
	for (struct entry **next = &pool->ready; *next;) {
		const struct pooled_sandbox *held = &(*next)->held;
		bool waits_in_vain =
			held->runtime_waits &&
			!demand_wants_runtimes(&pool->demand.languages[held->language], now_ms);
		if (waits_in_vain || is_stale(pool, *next))
			add_used(pool, unlink_ready(pool, next));
		else
			next = &(*next)->next;
	}
	for (size_t i = 0; i < pool->demand.count; i++) {
		struct sandbox_image image;
		pool->demand.languages[i].usable =
			now_ms >= pool->retry_ms[i] &&
			health_image(pool->health, i, false, &image, NULL) == 0;
	}
}

static size_t capacity(const struct warm_pool *pool)
{
	const struct settings *settings = pool->settings;
	if (!settings->warm_pool_enabled)
		return 0;
	uint64_t budget_bytes = (uint64_t)settings->warm_pool_memory_mb * MIB;
	return MIN((uint64_t)settings->warm_pool_size,
		   budget_bytes / MAX(pool->backend->idle_bytes, 1));
}

/* Under the limit that most jobs of the language begin with. Does not need the lock. */
static int create_warm(struct warm_pool *pool, struct entry *entry, struct error *err)
{
	const struct language *language = &pool->languages->items[entry->held.language];
	int64_t memory_mb = language->compile_command[0]
				    ? limits_compile(language, pool->settings).memory_mb
				    : language->memory_mb;
	entry->held.memory_bytes = sandbox_memory_bytes((uint64_t)memory_mb, 0);
	int rc = create(pool, entry, false, err);
	if (rc < 0)
		return rc;
	/* It is warm once it has greeted; the greeting is left for the slot. */
	int64_t deadline_ms = clock_ms() + pool->settings->docker_call_timeout_ms;
	if (io_wait(entry->held.sandbox->fd, POLLIN, deadline_ms) < 0 || has_ended(entry))
		return error_set(err, EIO, "the supervisor of a %s sandbox did not start",
				 language->id);
	return 0;
}

static void fill(struct warm_pool *pool, size_t language)
{
	struct entry *entry = xcalloc(1, sizeof(*entry));
	entry->held.language = language;
	entry->counted_bytes = pool->backend->idle_bytes;
	pool->filling++;
	count_in(pool, entry);
	monitor_unlock(&pool->monitor);
	struct error err;
	int rc = create_warm(pool, entry, &err);
	monitor_lock(&pool->monitor);
	pool->filling--;
	count_out(pool, entry);

	if (rc == 0) {
		add_ready(pool, entry);
		return;
	}
	pool->demand.languages[language].usable = false;
	if (rc != -EHOSTDOWN) {
		log_warn("the warm pool goes without: %s", err.message);
		pool->retry_ms[language] = clock_ms() + RETRY_MS;
	}
	if (entry->held.sandbox)
		add_used(pool, entry);
	else
		free_entry(pool, entry);
}

static bool has_room(const struct warm_pool *pool)
{
	return pool->ready_count + pool->filling < capacity(pool);
}

static bool refill(struct warm_pool *pool)
{
	ssize_t neediest = demand_neediest(&pool->demand);
	if (neediest < 0 || pool->filling - pool->starting >= pool->max_filling)
		return false;
	if (!has_room(pool)) {
		ssize_t surplus = demand_surplus(&pool->demand);
		struct entry *evicted =
			surplus < 0 ? NULL : take_ready(pool, (size_t)surplus, false);
		if (!evicted)
			return false;
		add_used(pool, evicted);
	}
	if (!memory_budget_try_take(pool->budget, pool->backend->idle_bytes))
		return false;
	fill(pool, (size_t)neediest);
	return true;
}

/* Under gVisor a run's memory is measured from its start, and SLOT_CORES binds it from then. */
static bool can_start_runtime(const struct warm_pool *pool)
{
	return pool->settings->warm_runtimes_enabled && !pool->backend->oom_is_fatal &&
	       !pool->settings->slot_core_count && pool->starting < pool->max_filling &&
	       pool->taken + pool->starting < pool->cores && clock_ms() >= pool->crowded_until_ms;
}

/* The ready sandbox that is next to get a runtime: of the language with the fewest. Or NULL. */
static struct entry **find_runtime_place(struct warm_pool *pool)
{
	uint64_t room_bytes = less((uint64_t)pool->settings->warm_pool_memory_mb * MIB,
				   capacity(pool) * pool->backend->idle_bytes);
	struct entry **best = NULL;
	size_t fewest = SIZE_MAX;
	for (struct entry **next = &pool->ready; *next; next = &(*next)->next) {
		const struct demand_language *demand =
			&pool->demand.languages[(*next)->held.language];
		if (!(*next)->held.runtime_waits && demand->runtimes < fewest &&
		    demand_wants_runtimes(demand, clock_ms()) &&
		    demand_has_runtime_room(demand, runtime_bytes_of(pool, *next),
					    pool->runtime_bytes, room_bytes)) {
			best = next;
			fewest = demand->runtimes;
		}
	}
	return best;
}

static bool start_runtime(struct warm_pool *pool)
{
	struct entry **place = can_start_runtime(pool) ? find_runtime_place(pool) : NULL;
	if (!place || !memory_budget_try_take(pool->budget, runtime_bytes_of(pool, *place)))
		return false;
	struct entry *entry = unlink_ready(pool, place);
	struct pooled_sandbox *held = &entry->held;
	const struct language *language = &pool->languages->items[held->language];
	entry->counted_bytes += runtime_bytes_of(pool, entry);
	held->runtime_waits = true;
	pool->filling++;
	pool->starting++;
	count_in(pool, entry);
	monitor_unlock(&pool->monitor);
	struct error err;
	int rc = runtime_start(pool->backend, pool->settings, language, held->sandbox,
			       &held->head_start, &err);
	monitor_lock(&pool->monitor);
	pool->filling--;
	pool->starting--;
	count_out(pool, entry);

	if (rc == 0) {
		add_ready(pool, entry);
		return true;
	}
	log_warn("the warm pool goes without a runtime of %s: %s", language->id, err.message);
	demand_note_failed_runtime(&pool->demand.languages[held->language], clock_ms());
	add_used(pool, entry);
	return true;
}

static void *maintain(void *context)
{
	struct warm_pool *pool = context;
	MONITOR_HOLD(&pool->monitor);
	while (!pool->stopping) {
		inspect(pool);
		if (clock_ms() < pool->resume_ms)
			monitor_wait(&pool->monitor, pool->resume_ms);
		else if (!refill(pool) && !destroy_oldest(pool) && !start_runtime(pool))
			monitor_wait(&pool->monitor, pool->next_inspection_ms);
	}
	while (pool->ready)
		add_used(pool, unlink_ready(pool, &pool->ready));
	while (destroy_oldest(pool))
		continue;
	return NULL;
}

/*
 * A pause is never lengthened while there is work to do, so a stream of jobs cannot put it off for
 * ever.
 */
static void pause_maintenance(struct warm_pool *pool, int64_t pause_ms)
{
	int64_t until_ms = clock_ms() + pause_ms;
	bool waiting = pool->used || has_room(pool);
	pool->resume_ms = waiting ? MIN(pool->resume_ms, until_ms) : until_ms;
}

static void bound_backlog(struct warm_pool *pool)
{
	MONITOR_HOLD(&pool->monitor);
	if (pool->used_count > MAX_BACKLOG)
		destroy_oldest(pool);
}

static struct entry *take_warm(struct warm_pool *pool, const struct checked_request *request)
{
	size_t language = request->language;
	MONITOR_HOLD(&pool->monitor);
	demand_note_job(&pool->demand, language);
	if (request->wants_runtime && pool->languages->items[language].waiting_runtime_mb)
		demand_note_suited_job(&pool->demand.languages[language], clock_ms());
	pause_maintenance(pool, JOB_PAUSE_MS);
	struct entry *entry;
	while ((entry = take_ready(pool, language, request->wants_runtime)) &&
	       is_stale(pool, entry))
		add_used(pool, entry);
	return entry;
}

/* Returns the entry as the request wants it, or NULL. Counts the hit or miss. */
static struct entry *fit_warm(struct warm_pool *pool, struct entry *entry,
			      const struct checked_request *request)
{
	struct error err;
	int rc = entry ? 0 : -ENOENT;
	if (entry && entry->held.runtime_waits && !request->wants_runtime) {
		entry->held.runtime_waits = false;
		rc = runtime_dismiss(pool->settings, entry->held.sandbox);
	}
	if (rc == 0 && entry->held.memory_bytes != request->memory_bytes)
		rc = pool->backend->ops->set_memory(pool->backend, entry->held.sandbox,
						    request->memory_bytes, &err);

	MONITOR_HOLD(&pool->monitor);
	if (rc == 0) {
		pool->hits++;
		pool->runtime_hits += entry->held.runtime_waits;
		entry->held.memory_bytes = request->memory_bytes;
		return entry;
	}
	pool->misses++;
	if (entry && rc == -EOPNOTSUPP && has_room(pool))
		add_ready(pool, entry);
	else if (entry)
		add_used(pool, entry);
	return NULL;
}

static void hand_out(struct warm_pool *pool, const struct entry *entry, bool interactive,
		     struct pooled_sandbox *out)
{
	*out = entry->held;
	out->interactive = interactive;
	MONITOR_HOLD(&pool->monitor);
	if (!interactive && ++pool->taken >= pool->cores)
		pool->crowded_until_ms = clock_ms() + CROWDED_PAUSE_MS;
}

int warm_pool_take(struct warm_pool *pool, const struct checked_request *request,
		   struct pooled_sandbox *out, struct error *err)
{
	size_t language = request->language;
	struct entry cold = { .held = { .language = language,
					.memory_bytes = request->memory_bytes },
			      .scratch_bytes = request->scratch_bytes };
	int rc = health_image(pool->health, language, false, &cold.held.image, err);
	if (rc < 0)
		return rc;
	bound_backlog(pool);
	bool usual = cold.scratch_bytes <= usual_scratch_bytes(&pool->languages->items[language]);
	struct entry *warm = fit_warm(pool, usual ? take_warm(pool, request) : NULL, request);
	rc = warm ? 0 : create(pool, &cold, false, err);
	if (rc == 0)
		hand_out(pool, warm ? warm : &cold, *request->interactive_tenant, out);
	if (warm)
		free_entry(pool, warm);
	return rc;
}

int warm_pool_make_for_proof(struct warm_pool *pool, size_t language, uint64_t memory_bytes,
			     struct pooled_sandbox *out, struct error *err)
{
	bound_backlog(pool);
	struct entry cold = { .held = { .language = language, .memory_bytes = memory_bytes } };
	int rc = create(pool, &cold, true, err);
	if (rc == 0)
		hand_out(pool, &cold, false, out);
	return rc;
}

void warm_pool_discard(struct warm_pool *pool, struct pooled_sandbox *held, uint64_t resident_bytes)
{
	if (!held->sandbox)
		return;
	struct entry *entry = xcalloc(1, sizeof(*entry));
	entry->held = *held;
	entry->counted_bytes = pool->backend->idle_bytes + resident_bytes;
	memory_budget_take(pool->budget, entry->counted_bytes);
	*held = (struct pooled_sandbox){ 0 };
	MONITOR_HOLD(&pool->monitor);
	pool->taken -= !entry->held.interactive;
	pause_maintenance(pool, RESULT_PAUSE_MS);
	add_used(pool, entry);
}

bool warm_pool_give_up_one(struct warm_pool *pool)
{
	MONITOR_HOLD(&pool->monitor);
	if (!pool->used && pool->ready)
		add_used(pool, unlink_ready(pool, &pool->ready));
	return destroy_oldest(pool);
}

void warm_pool_status(struct warm_pool *pool, struct launcher_status *out)
{
	MONITOR_HOLD(&pool->monitor);
	out->pool_hits = pool->hits;
	out->pool_misses = pool->misses;
	out->runtime_hits = pool->runtime_hits;
}

struct warm_pool *warm_pool_start(const struct settings *settings,
				  const struct languages *languages, struct backend *backend,
				  struct health *health, struct memory_budget *budget)
{
	struct warm_pool *pool = xcalloc(1, sizeof(*pool));
	pool->settings = settings;
	pool->languages = languages;
	pool->backend = backend;
	pool->health = health;
	pool->budget = budget;
	pool->monitor = monitor_new();
	pool->demand.count = languages->count;
	pool->cores = (size_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
	/* Refilling leaves at least half of the cores to jobs. */
	pool->max_filling = MAX(1, MIN(pool->cores / 2, THREADS - 1));
	for (size_t i = 0; i < THREADS; i++)
		pool->threads[i] = thread_start(maintain, pool);
	return pool;
}

void warm_pool_stop(struct warm_pool *pool)
{
	monitor_set_flag(&pool->monitor, &pool->stopping);
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(pool->threads[i], NULL);
	free(pool);
}
