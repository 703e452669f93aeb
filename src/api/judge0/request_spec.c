#include "api/judge0/request_spec.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "api/judge0/answer.h"
#include "api/judge0/encoding.h"
#include "base/alloc.h"
#include "base/field.h"
#include "base/shell_words.h"
#include "base/utf8.h"
#include "callback/url.h"
#include "config/command.h"
#include "job/program/program_entry.h"
#include "job/program/program_files.h"

#define COMPILE_CPU_MS 15000
#define COMPILE_WALL_MS 20000
/* Judge0 takes these out of options and arguments. No argument can hold the NUL at the end. */
#define DROPPED_BYTES "$&;<>|`"

static struct slice bytes_of(const struct judge0_request *request, enum judge0_field field)
{
	return buf_slice(&request->values[field].bytes);
}

/* In Judge0, 0 lifts a limit. */
static int64_t limit_of(const struct judge0_request *request, enum judge0_field field)
{
	int64_t number = request->values[field].number;
	return number ? number : judge0_fields[field].max;
}

static void set_limits(const struct judge0_request *request, struct job_spec *spec)
{
	int64_t file_bytes = limit_of(request, JUDGE0_FILE_LIMIT) * (int64_t)KIB;
	spec->limits = (struct limits){
		.wall_ms = limit_of(request, JUDGE0_WALL_LIMIT),
		.memory_mb = howmany(limit_of(request, JUDGE0_MEMORY_LIMIT), 1024),
		.stack_mb = howmany(limit_of(request, JUDGE0_STACK_LIMIT), 1024),
		.cpu_ms = limit_of(request, JUDGE0_CPU_LIMIT),
		.output_bytes = file_bytes,
		.processes = limit_of(request, JUDGE0_PROCESS_LIMIT),
		.file_bytes = file_bytes,
	};
	/*
	 * A language has a smaller stack if its runtime would run out of memory before it saw the
	 * stack overflow.
	 */
	if (!request->values[JUDGE0_STACK_LIMIT].given)
		spec->limits.stack_mb =
			MIN(spec->limits.stack_mb, request->language.runs_on->stack_mb);
	spec->steps = (struct spec_steps){
		.compile_wall_ms = COMPILE_WALL_MS,
		.compile_cpu_ms = COMPILE_CPU_MS,
		.cpu_grace_ms = request->values[JUDGE0_CPU_EXTRA].number,
		.kept_stream_bytes = file_bytes,
		.limits_each_stream = true,
		.keeps_stream_order = true,
		.exact_sources = true,
	};
	spec->merge_stderr = request->values[JUDGE0_REDIRECT_STDERR].number;
	/* Merged streams are to be in the order written. */
	spec->fully_buffered = !spec->merge_stderr;
}

/* Each run is a test, unless there is one and nothing to compare. */
static void add_runs(const struct judge0_request *request, struct job_spec *spec)
{
	int64_t count = request->values[JUDGE0_RUNS].number;
	bool has_expected = request->values[JUDGE0_EXPECTED_OUTPUT].given;
	spec->input = spec_add_content(spec, bytes_of(request, JUDGE0_STDIN));
	if (count == 1 && !has_expected)
		return;
	struct content expected = spec_add_content(spec, bytes_of(request, JUDGE0_EXPECTED_OUTPUT));
	for (int64_t i = 1; i <= count; i++) {
		struct spec_test *test = spec_add_test(spec);
		test->name = xasprintf("%" PRId64, i);
		test->has_expected = has_expected;
		test->expected = expected;
	}
	spec->comparison.only_lf_ends_lines = true;
	spec->stop_on_failure = true;
}

/* Adds the paths of the files at the zip's root to a struct strv. */
static int check_zip_item(void *context, const struct archive_item *item, struct error *err)
{
	if (S_ISLNK(item->mode))
		return error_set(err, EINVAL, "%s is a link",
				 utf8_excerpt(slice_of(item->path)).text);
	if (item->size > JUDGE0_MAX_UNPACKED_KIB * KIB)
		return error_set(err, E2BIG, "%s is larger than %d KiB",
				 utf8_excerpt(slice_of(item->path)).text, JUDGE0_MAX_UNPACKED_KIB);
	if (S_ISREG(item->mode) && !strchr(item->path, '/'))
		strv_add(context, item->path);
	return 0;
}

static int add_zip(const struct judge0_request *request, struct job_spec *spec,
		   struct strv *top_files, struct error *err)
{
	if (judge0_is_blank(request, JUDGE0_ADDITIONAL_FILES))
		return 0;
	auto_buf struct buf zip = { 0 };
	judge0_decode_base64(&zip, bytes_of(request, JUDGE0_ADDITIONAL_FILES));
	/* A zip of nothing is only its closing record. */
	if (slice_starts_with(buf_slice(&zip), "PK\5\6"))
		return 0;
	spec->archive = spec_add_content(spec, buf_slice(&zip));
	spec->archive_keeps_top_folder = true;
	return program_walk_archive(spec, request->language.runs_on, check_zip_item, top_files,
				    err);
}

/* "" if the zip has no such script. */
static char *script_command(const struct strv *top_files, const char *name)
{
	auto_free char *longer_name = xasprintf("%s.sh", name);
	const char *found = strv_contains(top_files, name) ? name : longer_name;
	return strv_contains(top_files, found) ? xasprintf("bash %s", found) : xstrdup("");
}

/*
 * Has the sandbox's shell split the client's text, which reaches it as the first argument. The
 * words take the place of {compile_args}, or else follow the command. `exec` lets a crash be seen
 * as such.
 */
static char *command_with_words(const char *command)
{
	auto_free char *placed = command_replace(command, PLACEHOLDER_COMPILE_ARGS, "\"$@\"");
	bool is_one_program =
		!strpbrk(command, ";&|(\n") && !slice_starts_with(slice_of(command), "exec ");
	return xasprintf("eval \"set -- $1\"; %s%s%s", is_one_program ? "exec " : "", placed,
			 shell_line_places_args(placed) ? "" : " \"$@\"");
}

static void add_words(struct slice text, const char *command, char **own_command, struct strv *args)
{
	auto_buf struct buf kept = { 0 };
	for (size_t i = 0; i < text.len; i++)
		if (!memchr(DROPPED_BYTES, text.data[i], sizeof(DROPPED_BYTES)))
			buf_add_byte(&kept, text.data[i]);
	if (!slice_trim(buf_slice(&kept)).len)
		return;
	strv_add(args, buf_text(&kept));
	free(*own_command);
	*own_command = command_with_words(command);
}

static char *command_unless_same(const char *command, const char *of_language)
{
	return strcmp(command, of_language) == 0 ? NULL : xstrdup(command);
}

static int add_source(const struct judge0_request *request, struct job_spec *spec,
		      struct error *err)
{
	const struct judge0_language *language = &request->language;
	const struct language *runs_on = language->runs_on;
	spec->entry = xstrdup(language->file);
	spec_add_file(&spec->files, language->file,
		      spec_add_content(spec, bytes_of(request, JUDGE0_SOURCE_CODE)));
	spec->compile_command =
		command_unless_same(language->compile_command, runs_on->compile_command);
	spec->run_command = command_unless_same(language->run_command, runs_on->run_command);
	int r = program_rename_entry(spec, runs_on, err);
	add_words(bytes_of(request, JUDGE0_COMPILER_OPTIONS), language->compile_command,
		  &spec->compile_command, &spec->compile_args);
	add_words(bytes_of(request, JUDGE0_ARGUMENTS), language->run_command, &spec->run_command,
		  &spec->args);
	if (r >= 0)
		r = field_environment(json_get(language->row, "env"), "the language's env",
				      SPEC_MAX_ARGS, &spec->env, err);
	return r < 0 ? r : program_check_fit(spec, runs_on, err);
}

static void add_program(struct judge0_request *request, struct job_spec *spec)
{
	struct error err;
	auto_strv struct strv top_files = { 0 };
	if (request->language.file && add_source(request, spec, &err) < 0) {
		judge0_request_fault(request, JUDGE0_SOURCE_CODE, "cannot be run: %s", err.message);
	} else if (add_zip(request, spec, &top_files, &err) < 0) {
		judge0_request_fault(request, JUDGE0_ADDITIONAL_FILES, "cannot be unpacked: %s",
				     err.message);
	} else if (!request->language.file) {
		spec->compile_command = script_command(&top_files, "compile");
		spec->run_command = script_command(&top_files, "run");
		if (!*spec->run_command)
			judge0_request_fault(request, JUDGE0_ADDITIONAL_FILES,
					     "must have a script called run at its root");
	}
}

void judge0_request_to_spec(struct judge0_request *request, const struct request_rules *rules,
			    struct job_spec *spec)
{
	struct error err;
	int r = callback_url_accept(rules->settings, bytes_of(request, JUDGE0_CALLBACK_URL),
				    &judge0_callback_form, &spec->callback, &err);
	if (r < 0)
		judge0_request_fault(request, JUDGE0_CALLBACK_URL, "%s",
				     r == -EACCES ? "setting callback is not allowed"
						  : err.message);
	if (request->faults)
		return;
	spec->language = xstrdup(request->language.runs_on->id);
	set_limits(request, spec);
	add_program(request, spec);
	add_runs(request, spec);
	request_finish_spec(rules, request->language.runs_on, spec);
}
