#include "api/piston/request.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "api/piston/files.h"
#include "base/alloc.h"
#include "base/field.h"
#include "base/utf8.h"
#include "job/program/program_commands.h"
#include "job/program/program_entry.h"
#include "job/program/program_files.h"

#define DEFAULT_RUN_MS 3000
#define DEFAULT_COMPILE_MS 10000
/* Far past any ceiling, and far from overflow. */
#define MAX_AMOUNT 1e15

/* What a request asks for one stage; 0 where it asks nothing. */
struct stage_limits {
	int64_t memory_bytes, wall_ms, cpu_ms;
};

static int find_runtime(const cJSON *body, const struct piston_catalogue *catalogue,
			struct piston_runtime *out, struct error *err)
{
	const char *name = json_get_text(body, "language", "");
	const char *version = json_get_text(body, "version", "");
	if (!*name)
		return error_set(err, EINVAL, "language is required as a string");
	bool found = piston_find_runtime(catalogue, name, version, out);
	/* piston-client looks the version up by the name, and so has none to send for an alias. */
	bool may_lack_version = found && !json_get(body, "version") && strcmp(name, out->name) != 0;
	if (!*version && !may_lack_version)
		return error_set(err, EINVAL, "version is required as a string");
	int r = piston_check_files(json_get(body, "files"), err);
	if (r == 0 && !found)
		return error_set(err, EINVAL, "%s-%s runtime is unknown",
				 utf8_excerpt(slice_of(name)).text,
				 utf8_excerpt(slice_of(version)).text);
	return r;
}

/* Piston takes all that JavaScript calls false for a field that is not there. */
static bool is_unset(const cJSON *value)
{
	return !value || cJSON_IsFalse(value) || (cJSON_IsString(value) && !*value->valuestring);
}

static int read_amount(const cJSON *body, const char *name, int64_t *out, struct error *err)
{
	const cJSON *value = json_get(body, name);
	if (is_unset(value))
		return 0;
	if (!cJSON_IsNumber(value))
		return error_set(err, EINVAL, "If specified, %s must be a number", name);
	if (value->valuedouble == -1 && strstr(name, "memory"))
		return 0;
	if (value->valuedouble < 0)
		return error_set(err, EINVAL, "%s must be non-negative", name);
	*out = (int64_t)ceil(fmin(value->valuedouble, MAX_AMOUNT));
	return 0;
}

/* A client that raises one of the two times may not know of the other, so that one follows. */
static void fill_in_times(struct stage_limits *stage, int64_t default_ms)
{
	if (!stage->wall_ms)
		stage->wall_ms = MAX(default_ms, stage->cpu_ms);
	if (!stage->cpu_ms)
		stage->cpu_ms = MAX(default_ms, stage->wall_ms);
}

static int read_limits(const cJSON *body, const struct request_rules *rules,
		       const struct piston_runtime *runtime, struct job_spec *spec,
		       struct error *err)
{
	struct stage_limits compile = { 0 }, run = { 0 };
	const struct {
		const char *name;
		int64_t *value;
	} fields[] = {
		{ "compile_memory_limit", &compile.memory_bytes },
		{ "run_memory_limit", &run.memory_bytes },
		{ "compile_timeout", &compile.wall_ms },
		{ "run_timeout", &run.wall_ms },
		{ "compile_cpu_time", &compile.cpu_ms },
		{ "run_cpu_time", &run.cpu_ms },
	};
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		int r = read_amount(body, fields[i].name, fields[i].value, err);
		if (r < 0)
			return r;
	}
	fill_in_times(&compile, DEFAULT_COMPILE_MS);
	fill_in_times(&run, DEFAULT_RUN_MS);

	spec->limits = limits_default(runtime->language);
	spec->limits.wall_ms = run.wall_ms;
	spec->limits.cpu_ms = run.cpu_ms;
	spec->limits.output_bytes = rules->settings->max_output_bytes;
	if (run.memory_bytes)
		spec->limits.memory_mb = howmany(run.memory_bytes, (int64_t)MIB);
	/* A compilation that Piston does not have keeps the language's own limits. */
	if (json_get_bool(runtime->row, "compiled")) {
		struct limits most = limits_compile(runtime->language, rules->settings);
		spec->steps.compile_wall_ms = MIN(compile.wall_ms, most.wall_ms);
		spec->steps.compile_cpu_ms = MIN(compile.cpu_ms, most.wall_ms);
		spec->steps.compile_memory_mb = MIN(howmany(compile.memory_bytes, (int64_t)MIB),
						    runtime->language->compile_memory_mb);
	}
	return 0;
}

/* A number or a flag counts as its text. */
static int read_text(const cJSON *value, const char *name, struct buf *out, struct error *err)
{
	if (cJSON_IsString(value))
		json_unpack_text(out, value->valuestring);
	else if (cJSON_IsNumber(value) || cJSON_IsBool(value))
		json_print(out, value);
	else
		return field_wrong_type(value, name, "a string", err);
	return 0;
}

static int read_stdin(const cJSON *value, struct job_spec *spec, struct error *err)
{
	auto_buf struct buf input = { 0 };
	int r = is_unset(value) ? 0 : read_text(value, "stdin", &input, err);
	if (!slice_ends_with(buf_slice(&input), "\n"))
		buf_add_byte(&input, '\n');
	spec->input = spec_add_content(spec, buf_slice(&input));
	return r;
}

static int read_args(const cJSON *value, struct strv *out, struct error *err)
{
	if (is_unset(value))
		return 0;
	int r = field_array(value, "args", SPEC_MAX_ARGS, err);
	auto_json cJSON *texts = cJSON_CreateArray();
	size_t index = 0;
	for (const cJSON *arg = value->child; arg && r == 0; arg = arg->next) {
		auto_buf struct buf text = { 0 };
		r = read_text(arg, field_name("args[%zu]", index++).text, &text, err);
		cJSON_AddItemToArray(texts, json_text(buf_slice(&text)));
	}
	return r < 0 ? r
		     : field_sized_list(texts, "args", SPEC_MAX_ARGS, SPEC_MAX_ARGS_BYTES, out,
					err);
}

static int read_commands(const struct piston_runtime *runtime, struct job_spec *spec,
			 struct error *err)
{
	const char *compile_command = json_get_text(runtime->row, "compile_command", NULL);
	const char *run_command = json_get_text(runtime->row, "run_command", NULL);
	spec->compile_command = compile_command ? xstrdup(compile_command) : NULL;
	spec->run_command = run_command ? xstrdup(run_command) : NULL;
	if (!program_takes_compile_args(spec, runtime->language))
		return 0;
	return field_list(json_get(runtime->row, "compile_args"), "the runtime's compile_args",
			  SPEC_MAX_ARGS, &spec->compile_args, err);
}

int piston_request_to_spec(struct slice body, const struct request_rules *rules,
			   const struct piston_catalogue *catalogue, struct job_spec *spec,
			   struct piston_runtime *runtime, struct error *err)
{
	auto_json cJSON *json = NULL;
	int r = json_parse(body, &json, err);
	if (r < 0)
		return error_wrap(err, r, "request body");
	r = find_runtime(json, catalogue, runtime, err);
	if (r < 0)
		return r;
	const struct language *language = runtime->language;
	spec->language = xstrdup(language->id);
	spec->steps = (struct spec_steps){ .limits_each_stream = true,
					   .keeps_stream_order = true,
					   .exact_sources = true };
	r = piston_read_files(json_get(json, "files"), runtime, spec, err);
	if (r == 0)
		r = read_limits(json, rules, runtime, spec, err);
	if (r == 0)
		r = read_stdin(json_get(json, "stdin"), spec, err);
	if (r == 0)
		r = read_args(json_get(json, "args"), &spec->args, err);
	if (r == 0)
		r = read_commands(runtime, spec, err);
	if (r == 0)
		r = program_check_fit(spec, language, err);
	if (r == 0)
		r = program_rename_entry(spec, language, err);
	if (r < 0)
		return r;
	request_finish_spec(rules, language, spec);
	return 0;
}
