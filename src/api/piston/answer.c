#include "api/piston/answer.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "job/result/result_json.h"

/* What a shell reports of a process that was killed for its memory. */
#define OUT_OF_MEMORY_CODE 137
#define NO_CODE (-1)

/* How a stage ended. A string is NULL where Piston has null. */
struct ending {
	int code;
	char *signal;
	const char *status;
	char *message;
};

static void ending_free(struct ending *ending)
{
	free(ending->signal);
	free(ending->message);
}

static struct ending killed(const char *status, const char *message)
{
	return (struct ending){ NO_CODE, xstrdup("SIGKILL"), status, xstrdup(message) };
}

static struct ending exited(int code)
{
	if (!code)
		return (struct ending){ 0 };
	return (struct ending){ code, NULL, "RE", xasprintf("Exited with error status %d", code) };
}

static struct ending ending_of(const struct run_result *run)
{
	if (run->verdict == VERDICT_CANCELLED)
		return (struct ending){ NO_CODE, NULL, "XX", xstrdup("The job was cancelled") };
	if (run->oom)
		return exited(OUT_OF_MEMORY_CODE);
	if (run->limit == PASSED_CPU)
		return killed("TO", "Time limit exceeded");
	if (run->timeout)
		return killed("TO", "Time limit exceeded (wall clock)");
	if (run->limit == PASSED_OUTPUT)
		return run->stderr_passed_limit ? killed("EL", "stderr length exceeded")
						: killed("OL", "stdout length exceeded");
	if (run->signal)
		return (struct ending){ NO_CODE, signal_name(run->signal), "SG",
					xasprintf("Caught fatal signal %d", run->signal) };
	return exited(run->exit_code);
}

static void add_text_or_null(cJSON *object, const char *name, const char *text)
{
	cJSON_AddItemToObject(object, name, text ? json_text(slice_of(text)) : cJSON_CreateNull());
}

static void add_stage(cJSON *object, const char *name, const struct run_result *run)
{
	cJSON *stage = cJSON_AddObjectToObject(object, name);
	json_add_slice(stage, "stdout", buf_slice(&run->stdout_bytes));
	json_add_slice(stage, "stderr", buf_slice(&run->stderr_bytes));
	auto_buf struct buf output = { 0 };
	run_result_merge_streams(run, &output);
	json_add_slice(stage, "output", buf_slice(&output));

	CLEANUP(ending_free) struct ending ending = ending_of(run);
	cJSON_AddItemToObject(stage, "code",
			      ending.code == NO_CODE ? cJSON_CreateNull() : json_int(ending.code));
	add_text_or_null(stage, "signal", ending.signal);
	add_text_or_null(stage, "status", ending.status);
	add_text_or_null(stage, "message", ending.message);
	json_add_int(stage, "cpu_time", run->cpu_ns / NS_PER_MS);
	json_add_int(stage, "wall_time", run->wall_ns / NS_PER_MS);
	json_add_int(stage, "memory", run->memory_bytes);
}

void piston_print_context(struct buf *out, const struct piston_runtime *runtime)
{
	auto_json cJSON *json = cJSON_CreateObject();
	json_add_text(json, "language", runtime->name);
	json_add_text(json, "version", runtime->version.text);
	cJSON_AddBoolToObject(json, "compiled", json_get_bool(runtime->row, "compiled"));
	json_print(out, json);
}

void piston_answer_waiter(struct answer *out, const struct waiter *waiter)
{
	const struct job_result *result = waiter->record ? waiter->record->result : NULL;
	auto_json cJSON *json = NULL;
	/* Piston's answer when it fails has no body. */
	if (!result || result->run.verdict == VERDICT_INTERNAL_ERROR ||
	    json_parse(waiter->context, &json, NULL) < 0) {
		out->status = 500;
		return;
	}
	bool shows_compile = result->compiled && json_get_bool(json, "compiled");
	cJSON_DeleteItemFromObjectCaseSensitive(json, "compiled");
	if (shows_compile)
		add_stage(json, "compile", &result->compile);
	add_stage(json, "run",
		  result->run.verdict == VERDICT_COMPILE_ERROR ? &result->compile : &result->run);
	answer_set_json(out, 200, json);
}

void piston_answer_error(struct answer *out, enum api_error error, const char *message,
			 UNUSED struct slice context)
{
	bool is_unrouted = error == API_NOT_FOUND || error == API_METHOD_NOT_ALLOWED;
	auto_json cJSON *json = cJSON_CreateObject();
	json_add_text(json, "message", is_unrouted ? "Not Found" : message);
	answer_set_json(out, is_unrouted ? 404 : out->status, json);
}
