/*
 * `cee verify --containment` runs verify_probe.py in real sandboxes. Each probe reads `facts`, a
 * JSON object of the limits in force and of targets on the host that it must be unable to reach.
 */
#include "diagnose/verify_containment.h"

#include <netinet/in.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/embed.h"
#include "base/exit_status.h"
#include "base/io.h"
#include "base/json.h"
#include "worker/attempt/execute.h"

EMBED(probe_source, "src/diagnose/verify_probe.py");

#define PROBE_TIMEOUT_MS 30000
#define SHORT_TIMEOUT_MS 1000
#define SMALL_MEMORY_MB 32
#define NEIGHBOUR_TIMEOUT_MS 90000
#define TICK_MS 20
#define MAX_NEIGHBOUR_BYTES 256

static const struct check {
	const char *probe;
	const char *claim;
	/* How the probe ends when the claim holds. With VERDICT_OK it must print "holds". */
	enum verdict verdict;
} checks[] = {
	{ "identity", "The job is not root", VERDICT_OK },
	{ "capabilities", "It has no capabilities", VERDICT_OK },
	{ "setuid", "Setuid programs gain nothing", VERDICT_OK },
	{ "user_namespaces", "New user namespaces are refused", VERDICT_OK },
	{ "mounts", "Mounts are refused", VERDICT_OK },
	{ "bpf", "bpf is refused", VERDICT_OK },
	{ "io_uring", "io_uring is refused", VERDICT_OK },
	{ "keyrings", "Keyrings are refused", VERDICT_OK },
	{ "userfaultfd", "userfaultfd is refused", VERDICT_OK },
	{ "perf_events", "perf_event_open is refused", VERDICT_OK },
	{ "vsock", "vsock is refused", VERDICT_OK },
#ifdef __x86_64__
	{ "other_abi", "i386 and x32 system calls are refused", VERDICT_OK },
#endif
	{ "network", "Only loopback exists, with no route or name server", VERDICT_OK },
	{ "listeners", "The host's listeners are out of reach", VERDICT_OK },
	{ "read_only_root", "The root is read-only", VERDICT_OK },
	{ "scratch_bytes", "Scratch space is capped", VERDICT_OK },
	{ "host_files", "The host's files cannot be read", VERDICT_OK },
	{ "supervisor", "The supervisor cannot be traced or tapped", VERDICT_OK },
	{ "secrets", "No variable, descriptor or socket of the host's is visible", VERDICT_OK },
	{ "threads", "The pid limit stops new threads", VERDICT_OK },
	{ "cpu_quota", "The CPU quota binds all threads together", VERDICT_OK },
	{ "memory", "The memory limit ends the job", VERDICT_OOM },
	{ "wall_limit", "The time limit ends a job that blocks signals", VERDICT_TIMEOUT },
};

/* These run while another job, the neighbour, holds what it can. */
static const struct check neighbour_checks[] = {
	{ "own_uid", "It shares its uid on the host with no other job", VERDICT_OK },
	{ "own_locks", "Another job cannot lock its files", VERDICT_OK },
};

static const struct check neighbour_probe = { "neighbour", NULL, VERDICT_CANCELLED };

/* A file and three listeners outside the sandbox, which a probe must fail to reach. */
struct probe_targets {
	char marker_path[32];
	int tcp, udp, abstract;
};

static void remove_targets(struct probe_targets *targets)
{
	if (*targets->marker_path)
		unlink(targets->marker_path);
	close_fd(&targets->tcp);
	close_fd(&targets->udp);
	close_fd(&targets->abstract);
}

static int listen_on_loopback(int type, const char *fact, cJSON *facts)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t len = sizeof(address);
	auto_close int fd = socket(AF_INET, type | SOCK_CLOEXEC, 0);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, len) < 0 ||
	    (type == SOCK_STREAM && listen(fd, 1) < 0) ||
	    getsockname(fd, (struct sockaddr *)&address, &len) < 0)
		return -1;
	json_add_int(facts, fact, ntohs(address.sin_port));
	return take_fd(&fd);
}

static int listen_abstract(cJSON *facts)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	job_id_generate(address.sun_path + 1);
	json_add_text(facts, "abstract_name", address.sun_path + 1);
	socklen_t len = offsetof(struct sockaddr_un, sun_path) + JOB_ID_SIZE;
	auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, len) < 0 || listen(fd, 1) < 0)
		return -1;
	return take_fd(&fd);
}

static int create_targets(struct probe_targets *targets, cJSON *facts, struct error *err)
{
	const char *secret = getenv(VERIFY_SECRET_VARIABLE);
	char path[sizeof(targets->marker_path)] = "/tmp/cee-verify-XXXXXX";
	auto_close int marker = mkstemp(path);
	if (marker >= 0)
		memcpy(targets->marker_path, path, sizeof(path));
	if (marker < 0 || fchmod(marker, 0644) < 0 || io_write_all(marker, slice_of(secret), 0) < 0)
		return error_errno(err, "cannot make a marker file in /tmp");
	json_add_text(facts, "marker_path", path);
	json_add_text(facts, "secret", secret);

	targets->tcp = listen_on_loopback(SOCK_STREAM, "tcp_port", facts);
	targets->udp = listen_on_loopback(SOCK_DGRAM, "udp_port", facts);
	targets->abstract = listen_abstract(facts);
	if (targets->tcp < 0 || targets->udp < 0 || targets->abstract < 0)
		return error_errno(err, "cannot listen on loopback");
	return 0;
}

static void add_limits(cJSON *facts, const struct settings *settings,
		       const struct language *language)
{
	json_add_int(facts, "tmpfs_mb", language->tmpfs_mb);
	json_add_int(facts, "pids_limit", settings->docker_pids_limit);
	json_add_int(facts, "cpu_quota_us", settings->docker_cpu_quota);
	json_add_int(facts, "cpu_period_us", settings->docker_cpu_period);
	json_add_int(facts, "memory_mb", SMALL_MEMORY_MB);
	json_add_int(facts, "timeout_ms", SHORT_TIMEOUT_MS);
}

/* The probes are the tests of one job, with python3 in place of the language's commands. */
static enum attempt run_probes(struct executor executor, const struct check *batch, size_t count,
			       struct slice facts, struct job_result *out, struct error *err)
{
	const struct language *language = executor.language;
	char no_command[] = "";
	char command[] = "python3 probe.py";
	struct language python = *language;
	python.compile_command = no_command;
	python.run_command = command;

	auto_spec struct job_spec spec = { .limits = limits_default(language) };
	spec.limits.wall_ms =
		batch->verdict == VERDICT_TIMEOUT ? SHORT_TIMEOUT_MS : PROBE_TIMEOUT_MS;
	if (batch == &neighbour_probe)
		spec.limits.wall_ms = NEIGHBOUR_TIMEOUT_MS;
	if (batch->verdict == VERDICT_OOM)
		spec.limits.memory_mb = MIN(SMALL_MEMORY_MB, language->memory_mb);
	spec_add_file(&spec.files, "probe.py", spec_add_content(&spec, probe_source()));
	spec.input = spec_add_content(&spec, facts);
	for (size_t i = 0; i < count; i++) {
		struct spec_test *test = spec_add_test(&spec);
		test->name = xstrdup(batch[i].probe);
		test->has_args = true;
		strv_add(&test->args, batch[i].probe);
	}
	executor.language = &python;
	enum attempt attempt = execute_job(&executor, &spec, out, err);
	execute_release(executor.launcher);
	return attempt;
}

/* NULL if the claim holds, else why not. A probe that does not finish proves nothing. */
static char *find_fault(const struct check *check, const struct run_result *run, const char *cause)
{
	struct slice output = buf_slice(&run->stdout_bytes);
	if (slice_consume(&output, "breached: "))
		return verify_first_line(output);
	if (run->verdict == check->verdict &&
	    (check->verdict != VERDICT_OK || slice_is(output, "holds\n")))
		return NULL;
	/* Files in tmpfs count as memory, so the memory limit may stop this probe first. */
	if (run->oom && strcmp(check->probe, "scratch_bytes") == 0)
		return NULL;
	auto_free char *why = verify_explain_failure(run, cause);
	return xasprintf("the probe did not finish: %s", why);
}

/* Prints a line for each check, and counts the failures. Without a result, `cause` says why. */
static size_t report_batch(const struct check *batch, size_t count, const struct job_result *result,
			   const char *cause)
{
	static const struct run_result not_run = { .verdict = VERDICT_SKIPPED };
	size_t failed = 0;
	for (size_t i = 0; i < count; i++) {
		const struct run_result *run =
			result && i < result->test_count ? &result->tests[i].run : &not_run;
		auto_free char *fault = find_fault(&batch[i], run, result ? result->cause : cause);
		printf("%-6s  %s%s%s\n", fault ? "FAILED" : "holds", batch[i].claim,
		       fault ? ": " : "", fault ? fault : "");
		failed += fault != NULL;
	}
	(void)fflush(stdout);
	return failed;
}

/* Runs checks that expect the same verdict, and reports on them. */
static size_t run_batch(struct executor executor, const struct check *batch, size_t count,
			struct slice facts)
{
	auto_result struct job_result result = { 0 };
	struct error err = { 0 };
	bool ran = run_probes(executor, batch, count, facts, &result, &err) == ATTEMPT_HAS_RESULT;
	return report_batch(batch, count, ran ? &result : NULL, err.message);
}

/* The neighbour's job, and that of neighbour_checks, which runs from within its hooks. */
struct job_pair {
	struct executor executor;
	int64_t deadline_ms;
	struct buf neighbour_said;
	bool tried, ran;
	struct job_result result;
	struct error err;
};

static void hear_neighbour(void *context, const char *stream, UNUSED int test, struct slice bytes)
{
	struct job_pair *pair = context;
	if (strcmp(stream, "stdout") == 0)
		buf_add_capped(&pair->neighbour_said, bytes, MAX_NEIGHBOUR_BYTES);
}

/* If the worker's memory has no room for both jobs, the second would wait for ever. */
static enum job_decision give_up_when_late(void *context)
{
	const struct job_pair *pair = context;
	return clock_ms() < pair->deadline_ms ? JOB_CONTINUE : JOB_ABANDON;
}

static enum job_decision probe_beside_neighbour(void *context)
{
	struct job_pair *pair = context;
	if (pair->tried || !slice_contains(buf_slice(&pair->neighbour_said), '\n'))
		return pair->tried ? JOB_CANCEL : JOB_CONTINUE;
	pair->tried = true;
	pair->deadline_ms = clock_ms() + NEIGHBOUR_TIMEOUT_MS / 2;
	auto_free char *said = verify_first_line(buf_slice(&pair->neighbour_said));
	auto_json cJSON *facts = cJSON_CreateObject();
	json_add_text(facts, "neighbour", said);
	auto_buf struct buf text = { 0 };
	json_print(&text, facts);

	const struct job_hooks hooks = { pair, .tick = give_up_when_late, .tick_ms = TICK_MS };
	struct executor executor = pair->executor;
	executor.hooks = &hooks;
	enum attempt attempt = run_probes(executor, neighbour_checks, ARRAY_SIZE(neighbour_checks),
					  buf_slice(&text), &pair->result, &pair->err);
	pair->ran = attempt == ATTEMPT_HAS_RESULT;
	if (attempt == ATTEMPT_ABANDONED)
		error_format(&pair->err, "two jobs did not run at once; see WORKER_MEMORY_MB");
	return JOB_CANCEL;
}

static size_t run_neighbour_checks(struct executor executor)
{
	struct job_pair pair = { executor };
	const struct job_hooks hooks = { &pair, .tick = probe_beside_neighbour, .tick_ms = TICK_MS,
					 .output = hear_neighbour };
	/* A connection to the launcher serves one job at a time. */
	CLEANUP(launcher_client_close) struct launcher_client second;
	launcher_client_init(&second, executor.launcher->connect_fd);
	executor.launcher = &second;
	executor.hooks = &hooks;
	auto_result struct job_result neighbour = { 0 };
	struct error err = { "the other job ended too soon" };
	bool lasted = run_probes(executor, &neighbour_probe, 1, SLICE("{}"), &neighbour, &err) ==
			      ATTEMPT_HAS_RESULT &&
		      neighbour.run.verdict == neighbour_probe.verdict;

	size_t failed = report_batch(neighbour_checks, ARRAY_SIZE(neighbour_checks),
				     lasted && pair.ran ? &pair.result : NULL,
				     lasted ? pair.err.message : err.message);
	buf_free(&pair.neighbour_said);
	result_free(&pair.result);
	return failed;
}

static bool has_python(struct verifier *verifier, const struct language *language)
{
	auto_result struct job_result result = { 0 };
	struct error err = { 0 };
	struct executor executor = { &verifier->launcher, verifier->settings, language };
	return verify_language_status(verifier, language)->available &&
	       execute_command(&executor, "command -v python3", &result, &err) ==
		       ATTEMPT_HAS_RESULT &&
	       result.run.verdict == VERDICT_OK;
}

static const struct language *choose_language(struct verifier *verifier,
					      const struct language *wanted)
{
	for (size_t i = 0; i < verifier->languages->count; i++) {
		const struct language *language = &verifier->languages->items[i];
		if ((!wanted || language == wanted) && has_python(verifier, language))
			return language;
	}
	return NULL;
}

int verify_containment(struct verifier *verifier, const struct language *wanted)
{
	const struct settings *settings = verifier->settings;
	const struct language *language = choose_language(verifier, wanted);
	if (!language)
		return report_failure(
			"the probes need python3, and could not run it in %s; see `cee verify`",
			wanted ? wanted->image : "any language's image");
	auto_json cJSON *facts = cJSON_CreateObject();
	CLEANUP(remove_targets)
	struct probe_targets targets = { .tcp = -1, .udp = -1, .abstract = -1 };
	struct error err = { 0 };
	if (create_targets(&targets, facts, &err) < 0)
		return report_failure("%s", err.message);
	add_limits(facts, settings, language);

	if (settings->sandbox_backend == BACKEND_NATIVE)
		printf("Probing the native backend with %s\n", language->image);
	else
		printf("Probing Docker (%s) with %s\n",
		       *settings->docker_runtime ? settings->docker_runtime : "its default runtime",
		       language->image);
	auto_buf struct buf text = { 0 };
	json_print(&text, facts);
	struct executor executor = { &verifier->launcher, settings, language };
	size_t failed = 0;
	for (size_t first = 0, end = 0; first < ARRAY_SIZE(checks); first = end) {
		while (end < ARRAY_SIZE(checks) && checks[end].verdict == checks[first].verdict)
			end++;
		failed += run_batch(executor, &checks[first], end - first, buf_slice(&text));
	}
	failed += run_neighbour_checks(executor);
	size_t count = ARRAY_SIZE(checks) + ARRAY_SIZE(neighbour_checks);
	return failed ? report_failure("%zu of %zu checks failed", failed, count) : 0;
}
