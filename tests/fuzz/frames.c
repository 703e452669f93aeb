/*
 * Frames, read by both sides. The input is all that a sandbox says in the course of a job that
 * compiles, runs two tests live and returns files; the launcher's answers are queued beforehand.
 * Its two halves are also what two sandboxes say while the slot relays between them.
 */
#include <assert.h>
#include <sys/socket.h>

#include "api/cee/request/request.h"
#include "base/packet.h"
#include "fuzz.h"
#include "job/result/result_json.h"
#include "protocol/frame.h"
#include "protocol/launcher_messages.h"
#include "worker/attempt/execute.h"
#include "worker/sandbox/step_pair.h"

#define MAX_INPUT_BYTES (32 * KIB)
#define MAX_OUTPUT_BYTES 64
#define LAUNCHER_REPLIES 24

static const struct settings settings = { .docker_timeout_ms = 1000,
					  .docker_memory_limit = MIB,
					  .docker_tmpfs_size_mb = 1,
					  .docker_call_timeout_ms = 1000,
					  .docker_cpu_period = 1000,
					  .docker_cpu_quota = 1000,
					  .docker_pids_limit = 8,
					  .worker_memory_mb = 1024,
					  .max_job_seconds = 10,
					  .max_judged_output_mb = 1,
					  .max_output_bytes = MAX_OUTPUT_BYTES };

static struct languages languages;
static struct job_spec spec;

static void make_job(void)
{
	auto_strv struct strv warnings = { 0 };
	languages_parse(SLICE("{\"c\":{\"image\":\"i\",\"filename\":\"m.c\","
			      "\"compile_command\":\"c\",\"run_command\":\"r\"}}"),
			&settings, &languages, NULL);
	struct request_rules rules = { .settings = &settings, .languages = &languages };
	int rc =
		request_to_spec(SLICE("{\"language\":\"c\",\"code\":\"x\",\"output_files\":[\"*\"],"
				      "\"tests\":[{\"expected_stdout\":\"1\"},{}]}"),
				&rules, &spec, &warnings, NULL);
	assert(rc == 0);
}

static void read_as_supervisor(struct slice in)
{
	struct frame frame;
	while (frame_next(&in, &frame) == 0) {
		struct frame_run run;
		frame_parse_run(frame.payload, &run);
		strv_free(&run.args);
		strv_free(&run.env);
		struct frame_collect collect;
		frame_parse_collect(frame.payload, &collect);
		strv_free(&collect.globs);
	}
}

static void check_output(UNUSED void *context, UNUSED const char *stream, int test,
			 struct slice bytes)
{
	assert((test == 0 || test == 1) && bytes.len > 0 && bytes.len <= MAX_OUTPUT_BYTES);
}

static void check_result(const struct job_result *result)
{
	assert(result->run.verdict < JOB_VERDICT_COUNT && result_cpu_ns(result) >= 0);
	assert(result->run.stdout_bytes.len <= MAX_OUTPUT_BYTES && result->run.wall_ns >= 0);
	for (size_t i = 0; i < result->files.count; i++)
		assert(result->files.items[i].path[0] != '/');
	auto_buf struct buf printed = { 0 };
	result_encode(&printed, result);
	auto_json cJSON *json = NULL;
	int rc = json_parse(buf_slice(&printed), &json, NULL);
	assert(rc == 0);
}

static void read_as_slot(struct slice in, bool oom_is_fatal)
{
	int sandbox[2], connection[2];
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, sandbox) < 0 ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET, 0, connection) < 0 ||
	    write(sandbox[1], in.data, in.len) != (ssize_t)in.len)
		abort();
	shutdown(sandbox[1], SHUT_WR);
	struct launcher_reply reply = { .oom_is_fatal = oom_is_fatal };
	for (int i = 0; i < LAUNCHER_REPLIES; i++)
		packet_send(connection[1], &reply, sizeof(reply), i == 0 ? sandbox[0] : -1);

	struct launcher_client launcher = { .connect_fd = -1, .fd = connection[0] };
	struct job_hooks hooks = { .output = check_output };
	auto_result struct job_result result = { 0 };
	struct error err;
	struct executor executor = { &launcher, &settings, languages.items, &hooks, 0 };
	if (execute_job(&executor, &spec, &result, &err) == ATTEMPT_HAS_RESULT)
		check_result(&result);
	launcher_client_close(&launcher);
	close(connection[1]);
	close(sandbox[0]);
	close(sandbox[1]);
}

static void read_as_relay(struct slice in)
{
	int connection[2], sockets[2][2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, connection) < 0)
		abort();
	for (int i = 0; i < LAUNCHER_REPLIES; i++)
		packet_send(connection[1], &(struct launcher_reply){ 0 },
			    sizeof(struct launcher_reply), -1);
	struct launcher_client launcher = { .connect_fd = -1, .fd = connection[0] };
	struct job_hooks hooks = { 0 };
	struct error err;
	struct sandbox_connection sandboxes[2];
	for (size_t i = 0; i < 2; i++) {
		auto_buf struct buf said = { 0 };
		frame_add_number(&said, FRAME_END, 0);
		frame_add(&said, FRAME_STARTED, SLICE(""));
		buf_add_slice(&said, slice_at(in, i * (in.len / 2), in.len / 2));
		if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets[i]) < 0 ||
		    write(sockets[i][1], said.data, said.len) != (ssize_t)said.len)
			abort();
		shutdown(sockets[i][1], SHUT_WR);
		sandboxes[i] = (struct sandbox_connection){
			&launcher, &settings,		languages.items, &hooks,
			&err,	   .fd = sockets[i][0], .alive = true,	 .greeted = true
		};
	}
	struct step step = { .command = "r", .limits = spec.limits };
	struct run_result runs[2] = { 0 };
	step_pair_run(&(struct step_pair){ { &sandboxes[0], &step, &runs[0] },
					   { &sandboxes[1], &step, &runs[1] } });
	for (size_t i = 0; i < 2; i++) {
		assert(runs[i].stdout_bytes.len == 0);
		run_result_free(&runs[i]);
		sandbox_disconnect(&sandboxes[i]);
		close(sockets[i][1]);
	}
	launcher_client_close(&launcher);
	close(connection[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct slice in = slice_at((struct slice){ (const char *)data, size }, 0, MAX_INPUT_BYTES);
	if (!spec.language)
		make_job();
	read_as_supervisor(in);
	read_as_slot(in, false);
	read_as_slot(in, true);
	read_as_relay(in);
	return 0;
}
