#include "host/docker_access.h"

#include <grp.h>
#include <libgen.h>
#include <libpq-fe.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/confinement.h"
#include "base/paths.h"
#include "base/process.h"
#include "store/redis/address.h"

/* Some of these are listed because they are often links out of /etc. */
static const char *const system_paths[] = {
	"/bin",		  "/etc",
	"/lib",		  "/lib64",
	"/opt",		  "/proc",
	"/sbin",	  "/sys",
	"/usr",		  "/dev/null",
	"/dev/random",	  "/dev/urandom",
	"/dev/zero",	  "/etc/resolv.conf",
	"/etc/localtime",
};

static void add_path(struct strv *paths, const char *path)
{
	if (!path || !*path)
		return;
	char *absolute = *path == '/' ? xstrdup(path) : realpath(path, NULL);
	if (absolute && !strv_contains(paths, absolute))
		strv_add(paths, absolute);
	free(absolute);
}

static void add_folder_of(struct strv *paths, const char *path)
{
	auto_free char *copy = xstrdup(path);
	add_path(paths, dirname(copy));
}

/* A program that was installed in a home folder has its libraries beside it. */
static void add_program(struct strv *paths, const char *name)
{
	auto_free char *path = process_find(name);
	auto_free char *real_path = path ? realpath(path, NULL) : NULL;
	if (!real_path)
		return;
	auto_free char *libraries = xasprintf("%s/lib", dirname(dirname(real_path)));
	add_path(paths, path);
	add_path(paths, libraries);
}

static void add_redis(struct strv *paths, const struct settings *settings)
{
	CLEANUP(redis_address_free) struct redis_address address = { 0 };
	if (redis_address_parse(slice_of(settings->redis_url), &address, NULL) == 0 &&
	    address.socket_path)
		add_folder_of(paths, address.socket_path);
	add_path(paths, settings->redis_data_dir);
}

/* Takes ownership of `options`. */
static void add_postgres_options(struct strv *paths, PQconninfoOption *options)
{
	for (const PQconninfoOption *option = options; option && option->keyword; option++)
		if (option->val && *option->val == '/' && *option->dispchar != '*')
			add_path(paths, option->val);
	PQconninfoFree(options);
}

/* The socket's folder, the certificates and the password file, whether named or by default. */
static void add_postgres(struct strv *paths, const struct settings *settings)
{
	static const char *const home_files[] = { ".pgpass", ".pg_service.conf", ".postgresql" };
	add_postgres_options(paths, PQconninfoParse(settings->database_url, NULL));
	add_postgres_options(paths, PQconndefaults());
	add_path(paths, "/var/run/postgresql");
	struct account account;
	bool drops_root =
		geteuid() == 0 && process_account(settings->cee_user, &account, NULL) == 0;
	const char *home = drops_root ? account.home : getenv("HOME");
	for (size_t i = 0; home && i < ARRAY_SIZE(home_files); i++) {
		auto_free char *path = xasprintf("%s/%s", home, home_files[i]);
		add_path(paths, path);
	}
}

/* A path within a writable folder is in view already, and a part could have made it a link. */
static void add_unless_writable(const struct confinement *plan, struct strv *paths,
				const char *path)
{
	for (size_t i = 0; i < plan->writable.count; i++) {
		struct slice rest = slice_of(path);
		if (slice_consume(&rest, plan->writable.items[i]) && slice_starts_with(rest, "/"))
			return;
	}
	add_path(paths, path);
}

static void add_blob_paths(struct confinement *plan, const struct settings *settings)
{
	/* If one of the two folders is within the other, the outer must come first. */
	bool cache_first = strlen(settings->cache_dir) < strlen(settings->blob_dir);
	add_unless_writable(plan, &plan->writable,
			    cache_first ? settings->cache_dir : settings->blob_dir);
	add_unless_writable(plan, &plan->writable,
			    cache_first ? settings->blob_dir : settings->cache_dir);
	add_unless_writable(plan, &plan->readable, settings->aws_ca_bundle);
}

static void make_plan(const struct settings *settings, struct confinement *plan)
{
	for (size_t i = 0; i < ARRAY_SIZE(system_paths); i++)
		add_path(&plan->readable, system_paths[i]);
	auto_free char *self = paths_self();
	auto_free char *data = paths_data(".");
	auto_free char *data_dir = realpath(data, NULL);
	/* In a checkout, the data is found by a link beside the program. */
	auto_free char *installed_config = paths_config();
	if (!installed_config)
		add_folder_of(&plan->readable, self);
	add_path(&plan->readable, data_dir);
	add_program(&plan->readable, "nginx");
	add_program(&plan->readable, "redis-server");
	add_program(&plan->readable, "valkey-server");
	add_redis(&plan->readable, settings);
	if (*settings->database_url)
		add_postgres(&plan->readable, settings);
	add_path(&plan->readable, getenv("NOTIFY_SOCKET"));
	add_path(&plan->writable, settings->cee_state_dir);
	add_path(&plan->writable, settings->cee_run_dir);
	add_blob_paths(plan, settings);
	add_unless_writable(plan, &plan->readable, settings->callback_ca_file);
}

static bool holds(const char *folder, const char *path)
{
	auto_free char *real_folder = realpath(folder, NULL);
	auto_free char *real_path = path ? realpath(path, NULL) : NULL;
	struct slice rest = slice_of(real_path);
	return real_folder && slice_consume(&rest, real_folder) && (!rest.len || *rest.data == '/');
}

/* What a confined part can write must not be run or mounted by a process that is not confined. */
static int check_writable(const struct settings *settings, const struct confinement *plan,
			  struct error *err)
{
	auto_free char *self = paths_self();
	for (size_t i = 0; i < plan->writable.count; i++) {
		const char *folder = plan->writable.items[i];
		if (holds(folder, self) || holds(folder, getenv("HOME")) ||
		    holds(folder, settings->docker_files_dir))
			return error_set(
				err, EPERM,
				"they write to %s, which holds the cee program, your home or "
				"DOCKER_FILES_DIR",
				folder);
	}
	return 0;
}

/* The group counts even while the daemon is down, and its socket missing. */
static bool may_open(const char *socket)
{
	const struct group *docker = getgrnam("docker");
	return access(socket, W_OK) == 0 ||
	       (docker && (getegid() == docker->gr_gid || group_member(docker->gr_gid)));
}

enum trial_outcome {
	TRIAL_FAILED,
	TRIAL_NOT_NEEDED,
	TRIAL_CONFINED
};

/* In memory that the child of the trial shares with its parent. */
struct trial {
	enum trial_outcome outcome;
	struct error err;
};

static enum trial_outcome try_as_part(const struct settings *settings,
				      const struct confinement *plan, struct error *err)
{
	/* If this fails, so does each part, which then says why. */
	if (process_drop_privileges(settings->cee_user, err) < 0 || !may_open(plan->hidden_socket))
		return TRIAL_NOT_NEEDED;
	return check_writable(settings, plan, err) == 0 && confinement_enter(plan, err) == 0
		       ? TRIAL_CONFINED
		       : TRIAL_FAILED;
}

static struct trial run_trial(const struct settings *settings, const struct confinement *plan)
{
	struct trial trial = { .err = { "cannot start a process to try it in" } };
	struct trial *shared = mmap(NULL, sizeof(trial), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED)
		return trial;
	*shared = trial;
	pid_t pid = fork();
	if (pid == 0) {
		shared->outcome = try_as_part(settings, plan, &shared->err);
		_exit(0);
	}
	if (pid > 0)
		TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	trial = *shared;
	munmap(shared, sizeof(trial));
	return trial;
}

int docker_access_restrict(const struct settings *settings, struct error *err)
{
	static struct confinement plan;
	struct slice socket = slice_of(settings->docker_host);
	if (!slice_consume(&socket, "unix://"))
		socket = SLICE("/var/run/docker.sock");
	plan.hidden_socket = slice_dup(socket);
	make_plan(settings, &plan);

	struct trial trial = run_trial(settings, &plan);
	if (trial.outcome == TRIAL_FAILED)
		return error_set(
			err, EPERM,
			"every part of cee could reach Docker at %s, and so become root. "
			"They cannot be confined here: %.400s. Mend that, or start cee as "
			"root with a CEE_USER that cannot open the socket: one that is not "
			"in the group docker (`gpasswd --delete USER docker`)",
			plan.hidden_socket, trial.err.message);
	if (trial.outcome == TRIAL_CONFINED)
		process_set_confinement(&plan);
	return 0;
}
