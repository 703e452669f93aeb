#include "supervisor/program.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/shell_words.h"
#include "supervisor/confinement.h"
#include "supervisor/gvisor.h"

#define EXIT_NOT_FOUND 127

static int set_limit(int resource, rlim_t value, const char *name, struct error *err)
{
	struct rlimit limit = { value, value };
	return setrlimit(resource, &limit) < 0 ? error_errno(err, "cannot set %s", name) : 0;
}

/* The stack is memory like any other, so a program may raise this limit. */
static int set_stack(rlim_t bytes, struct error *err)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_STACK, &limit) == 0) {
		limit.rlim_cur = MIN(bytes, limit.rlim_max);
		if (setrlimit(RLIMIT_STACK, &limit) == 0)
			return 0;
	}
	return error_errno(err, "cannot set RLIMIT_STACK");
}

static int volunteer_for_oom(struct error *err)
{
	/* An undumpable process may not write its own /proc files. */
	if (prctl(PR_SET_DUMPABLE, 1) < 0)
		return error_errno(err, "cannot make the program dumpable");
	auto_close int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
	if (fd < 0 || write(fd, "1000", 4) < 0)
		return error_errno(err, "cannot set oom_score_adj");
	return 0;
}

static int confine(const struct frame_run *run, const struct frame_options *options,
		   const int streams[3], struct error *err)
{
	for (int fd = 0; fd < 3; fd++)
		if (dup2(streams[fd], fd) < 0)
			return error_errno(err, "cannot join the program's streams");
	if (setsid() < 0)
		return error_errno(err, "cannot start a session");
	if (isatty(STDIN_FILENO) && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0)
		return error_errno(err, "cannot take the terminal");
	umask(022);

	int rc = volunteer_for_oom(err);
	if (rc == 0)
		rc = set_stack(run->stack_bytes, err);
	/*
	 * One byte is too small for a file, and unlike 0 it also stops a dump to the host's
	 * handler.
	 */
	if (rc == 0 && set_limit(RLIMIT_CORE, 1, "RLIMIT_CORE", NULL) < 0)
		rc = set_limit(RLIMIT_CORE, 0, "RLIMIT_CORE", err);
	if (rc == 0)
		rc = set_limit(RLIMIT_NOFILE, run->open_files, "RLIMIT_NOFILE", err);
	if (rc == 0 && run->nproc > 0)
		rc = set_limit(RLIMIT_NPROC, run->nproc, "RLIMIT_NPROC", err);
	if (rc == 0 && options->file_bytes > 0)
		rc = set_limit(RLIMIT_FSIZE, options->file_bytes, "RLIMIT_FSIZE", err);
	if (rc == 0 && (options->flags & OPTION_PINNED))
		rc = confinement_keep_cores(err);
	return rc;
}

/* Empty if the command needs a shell. */
static struct strv plain_argv(const char *command, const struct strv *args)
{
	struct strv argv = { 0 };
	strv_split(&argv, slice_of(command), ' ');
	bool plain = argv.count > 0 && shell_word_is_program(argv.items[0]);
	for (size_t i = 1; plain && i < argv.count; i++)
		plain = shell_word_is_plain(argv.items[i]);
	if (plain)
		strv_add_all(&argv, args);
	else
		strv_free(&argv);
	return argv;
}

static struct strv shell_argv(const char *command, const struct strv *args)
{
	bool append = args->count > 0 && !shell_line_places_args(command);
	struct strv argv = { 0 };
	strv_add(&argv, "sh");
	strv_add(&argv, "-c");
	strv_push(&argv, xasprintf("%s%s", command, append ? " \"$@\"" : ""));
	strv_add(&argv, "sh");
	strv_add_all(&argv, args);
	return argv;
}

_Noreturn void program_exec(const struct frame_run *run, const struct frame_options *options,
			    const int streams[3], int report_fd)
{
	for (size_t i = 0; i < run->env.count; i++)
		putenv(run->env.items[i]);
	const char *command = slice_dup(slice_trim(run->command));
	struct strv plain = plain_argv(command, &run->args);
	struct strv shell = shell_argv(command, &run->args);

	uint64_t unused_stack_bytes =
		under_gvisor() ? MIN(run->stack_bytes, GVISOR_MAX_STACK_BYTES) : 0;
	struct error err;
	int rc = confine(run, options, streams, &err);
	/* This limit comes last, since it may leave no room for anything to be allocated. */
	if (rc == 0 && options->address_space_bytes > 0)
		rc = set_limit(RLIMIT_AS, options->address_space_bytes + unused_stack_bytes,
			       "RLIMIT_AS", &err);
	if (rc < 0) {
		dprintf(report_fd, "%s", err.message);
		_exit(EXIT_FAILURE);
	}
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);

	/* If this fails, the first word may be one of the shell's builtins. */
	if (plain.count > 0)
		execvp(plain.items[0], plain.items);
	execv("/bin/sh", shell.items);
	dprintf(STDERR_FILENO, "cannot run /bin/sh: %s\n", strerror(errno));
	_exit(EXIT_NOT_FOUND);
}
