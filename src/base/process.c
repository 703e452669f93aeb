#include "base/process.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"

#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define EXIT_NOT_RUN 127
#define WAIT_STEP_MS 5

static const struct confinement *confinement;

char *process_find(const char *name)
{
	if (strchr(name, '/'))
		return access(name, X_OK) == 0 ? xstrdup(name) : NULL;
	const char *own = getenv("PATH");
	auto_free char *search = xasprintf("%s:" SYSTEM_PATH, own ? own : "");
	struct slice rest = slice_of(search);
	for (struct slice folder; slice_split(&rest, ':', &folder);) {
		char *path = xasprintf("%.*s/%s", SLICE_ARGS(folder), name);
		if (folder.len && access(path, X_OK) == 0)
			return path;
		free(path);
	}
	return NULL;
}

static int not_installed(const char *name, struct error *err)
{
	return error_set(err, ENOENT, "the program %s is not installed", name);
}

int process_exec(const char *const argv[], struct error *err)
{
	auto_free char *path = process_find(argv[0]);
	if (!path)
		return not_installed(argv[0], err);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execv(path, (char *const *)argv);
	return error_errno(err, "cannot run %s", path);
}

static _Noreturn void exec_in_child(const char *const argv[], int output_fd)
{
	if (output_fd >= 0) {
		dup2(output_fd, STDOUT_FILENO);
		dup2(output_fd, STDERR_FILENO);
	}
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	struct error err;
	process_exec(argv, &err);
	dprintf(STDERR_FILENO, "cee: %s\n", err.message);
	_exit(EXIT_NOT_RUN);
}

static void collect_output(int fd, struct buf *output, int64_t deadline_ms)
{
	size_t max_bytes = output->len + MIB;
	while (io_wait(fd, POLLIN, deadline_ms) == 0 && io_read_some(fd, output, 64 * KIB) > 0) {
		buf_truncate(output, max_bytes);
		if (deadline_ms && !clock_left_ms(deadline_ms))
			return;
	}
}

static int wait_for_exit(pid_t pid, int64_t deadline_ms)
{
	int status = 0;
	pid_t ended;
	while (!(ended = (pid_t)TEMP_FAILURE_RETRY(
			 waitpid(pid, &status, deadline_ms ? WNOHANG : 0)))) {
		if (!clock_left_ms(deadline_ms)) {
			kill(pid, SIGKILL);
			TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
			return -ETIMEDOUT;
		}
		clock_sleep_ms(WAIT_STEP_MS);
	}
	if (ended < 0)
		return -errno;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int process_run(const char *const argv[], struct buf *output, int64_t timeout_ms, struct error *err)
{
	auto_free char *path = process_find(argv[0]);
	if (!path)
		return not_installed(argv[0], err);
	int ends[2] = { -1, -1 };
	if (output && pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe for %s", argv[0]);
	auto_close int reader = ends[0];
	auto_close int writer = ends[1];

	fflush(NULL);
	pid_t pid = fork();
	if (pid < 0)
		return error_errno(err, "cannot start %s", argv[0]);
	if (pid == 0)
		exec_in_child(argv, writer);
	close_fd(&writer);

	int64_t deadline_ms = timeout_ms ? clock_ms() + timeout_ms : 0;
	if (output)
		collect_output(reader, output, deadline_ms);
	int r = wait_for_exit(pid, deadline_ms);
	return r < 0 ? error_set(err, r, "%s did not finish: %s", argv[0], strerror(-r)) : r;
}

int process_account(const char *name, struct account *out, struct error *err)
{
	bool root = geteuid() == 0;
	const struct passwd *entry = root ? getpwnam(name) : getpwuid(geteuid());
	if (root && !entry)
		return error_set(err, ENOENT,
				 "CEE_USER: there is no account \"%s\"; make one with "
				 "`useradd --system --user-group %s`",
				 name, name);
	struct account account = { .uid = root ? entry->pw_uid : geteuid(),
				   .gid = root ? entry->pw_gid : getegid() };
	if (root && (account.uid == 0 || account.gid == 0))
		return error_set(err, EPERM, "CEE_USER: \"%s\" has root's user or group id", name);
	snprintf(account.name, sizeof(account.name), "%s", entry ? entry->pw_name : "");
	snprintf(account.home, sizeof(account.home), "%s", entry ? entry->pw_dir : "");
	*out = account;
	return 0;
}

void process_set_confinement(const struct confinement *plan)
{
	confinement = plan;
}

int process_drop_privileges(const char *name, struct error *err)
{
	struct account account;
	int r = process_account(name, &account, err);
	if (r < 0)
		return r;
	pid_t parent = getppid();
	int death_signal = 0;
	prctl(PR_GET_PDEATHSIG, &death_signal);

	/* libpq looks for certificates under HOME, and gives up on TLS if it may not look. */
	if (geteuid() == 0 && (setenv("HOME", account.home, 1) < 0 || setgroups(0, NULL) < 0 ||
			       setresgid(account.gid, account.gid, account.gid) < 0 ||
			       setresuid(account.uid, account.uid, account.uid) < 0))
		return error_errno(err, "cannot become the user %s", account.name);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return error_errno(err, "cannot give up privileges");
	if (confinement && (r = confinement_enter(confinement, err)) < 0)
		return error_wrap(err, r, "cannot confine this process");
	if (prctl(PR_SET_DUMPABLE, 0) < 0 || prctl(PR_SET_PDEATHSIG, death_signal) < 0)
		return error_errno(err, "cannot give up privileges");
	if (death_signal && getppid() != parent)
		return error_set(err, ESRCH, "the parent process has ended");
	return 0;
}

void process_raise_file_limit(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}
