#include "protocol/waiting_runtime.h"

#include <string.h>

#include "job/program/program_commands.h"
#include "protocol/frame.h"
#include "protocol/launcher_messages.h"
#include "protocol/step_command.h"

/* A job that asks for nothing. */
static const struct job_spec plain_job = { 0 };

static bool is_compiler(const struct language *language)
{
	return *language->compile_command;
}

void waiting_runtime_add_start(struct buf *out, const struct language *language,
			       const struct settings *settings, uint32_t nproc)
{
	struct limits limits = is_compiler(language) ? limits_compile(language, settings)
						     : limits_default(language);
	auto_step_command struct step_command command =
		is_compiler(language) ? step_command_compile(&plain_job, language, &limits)
				      : step_command_run(&plain_job, language, &limits, NULL);
	frame_add_run(out, FRAME_START_AHEAD,
		      &(struct frame_run){ .stack_bytes = (uint64_t)limits.stack_mb * MIB,
					   .open_files = SANDBOX_OPEN_FILES,
					   .nproc = nproc,
					   .command = slice_of(command.line.command),
					   .args = command.line.args,
					   .env = command.env });
}

void waiting_runtime_add_wake(struct buf *out, const struct job_spec *spec,
			      const struct spec_test *test, const struct language *language)
{
	auto_strv struct strv words = { 0 };
	if (is_compiler(language))
		strv_push(&words, step_entry_argument(spec, language));
	else
		strv_add_all(&words, test ? spec_test_args(spec, test) : &spec->args);
	auto_buf struct buf note = { 0 };
	for (size_t i = 0; i < words.count; i++) {
		buf_add_text(&note, words.items[i]);
		buf_add_byte(&note, '\0');
	}
	frame_add(out, FRAME_WAKE, buf_slice(&note));
}

static bool same_strings(const struct strv *a, const struct strv *b)
{
	size_t same = 0;
	while (same < a->count && same < b->count && strcmp(a->items[same], b->items[same]) == 0)
		same++;
	return same == a->count && same == b->count;
}

/* It is told the entry when it wakes, and has no use for the variables that are about the run. */
static bool compiler_suits(const struct job_spec *spec, const struct language *language,
			   const struct settings *settings)
{
	return !spec->env.count && !spec->compile_args.count &&
	       program_compile_limits(spec, language, settings).memory_mb ==
		       limits_compile(language, settings).memory_mb;
}

static bool has_any_of(const struct spec_files *files, const struct strv *paths)
{
	for (size_t i = 0; i < files->count; i++)
		if (strv_contains(paths, files->items[i].path))
			return true;
	return false;
}

/* An archive is not listed until it is unpacked, so it may hold any file. */
static bool has_early_file(const struct job_spec *spec, const struct spec_test *test,
			   const struct language *language)
{
	const struct strv *early = &language->files_read_at_start;
	return early->count && (spec->archive.len || has_any_of(&spec->files, early) ||
				(test && has_any_of(&test->files, early)));
}

static bool interpreter_suits(const struct job_spec *spec, const struct spec_test *test,
			      const struct language *language)
{
	const struct limits *limits = test ? &test->limits : &spec->limits;
	/* These change the process's streams or its resource limits. */
	if (spec->merge_stderr || spec->stdin_open || spec->checker.program || limits->processes ||
	    limits->file_bytes || limits->address_space_mb ||
	    content_is_blob(test ? test->input : spec->input))
		return false;
	struct limits usual = limits_default(language);
	auto_step_command struct step_command started =
		step_command_run(&plain_job, language, &usual, NULL);
	auto_step_command struct step_command wanted =
		step_command_run(spec, language, limits, NULL);
	/* The environment holds the limits on memory and the stack, and the buffering. */
	return strcmp(started.line.command, wanted.line.command) == 0 &&
	       same_strings(&started.line.args, &wanted.line.args) &&
	       same_strings(&started.env, &wanted.env) && !has_early_file(spec, test, language);
}

bool waiting_runtime_suits(const struct job_spec *spec, const struct spec_test *test,
			   const struct language *language, const struct settings *settings)
{
	if (!language->waiting_runtime_mb || spec->compile_command)
		return false;
	return is_compiler(language) ? compiler_suits(spec, language, settings)
				     : interpreter_suits(spec, test, language);
}
