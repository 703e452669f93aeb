/*
 * The cee program. main() takes out the common options, finds the subcommand in the table below,
 * loads the settings if it needs them, and calls it. A subcommand's file in cli/ holds its help
 * and options; the work is done in the folders below.
 *
 * The daemons are `cee api` (FastCGI behind nginx) and `cee worker` (runs jobs), which meet only in
 * Redis. `cee redis` runs that Redis, and `cee serve` runs all three and an nginx. The operator's
 * tools run with their caller's privileges. `cee run`, `cee batch`, `cee judge` and `cee problem`
 * are only clients of the HTTP API.
 */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/prefork.h"
#include "callback/signature.h"
#include "callback/url.h"
#include "cli/commands.h"
#include "config/settings_load.h"
#include "host/docker_access.h"
#include "store/redis/store.h"

enum command_kind {
	/* Exits with PREFORK_EXIT_FATAL on a bad setting, so that nothing restarts it. */
	COMMAND_DAEMON,
	/* A daemon that gives up root and uses Redis, so Redis's TLS files are read first. */
	COMMAND_TIER,
	/* Exits with 1 on a bad setting. */
	COMMAND_TOOL,
	/* Does not load the settings, and is passed NULL for them. */
	COMMAND_NO_SETTINGS,
};

struct command {
	const char *name;
	int (*run)(int argc, char **argv, const struct settings *settings);
	enum command_kind kind;
	const char *help;
	const char *summary;
};

static int list_settings(int argc, char **argv, UNUSED const struct settings *settings)
{
	if (argc > 1)
		return report_bad_usage("settings: unexpected argument \"%s\"", argv[1]);
	settings_describe(stdout);
	return 0;
}

static const struct command commands[] = {
	{ "serve", cli_serve, COMMAND_DAEMON, cli_serve_help,
	  "Run the whole engine, with its own nginx and Redis" },
	{ "api", cli_api, COMMAND_TIER, cli_api_help, "Run the API tier's FastCGI pools" },
	{ "worker", cli_worker, COMMAND_TIER, cli_worker_help, "Run a worker" },
	{ "redis", cli_redis, COMMAND_DAEMON, cli_redis_help, "Run the private Redis" },
	{ "run", cli_run, COMMAND_NO_SETTINGS, cli_run_help, "Run a program on a server" },
	{ "batch", cli_batch, COMMAND_NO_SETTINGS, cli_batch_help,
	  "Run a file of requests on a server, and write their results" },
	{ "judge", cli_judge, COMMAND_NO_SETTINGS, cli_judge_help,
	  "Judge a program against a problem" },
	{ "problem", cli_problem, COMMAND_NO_SETTINGS, cli_problem_help,
	  "Store, verify, list and remove problems on a server" },
	{ "images", cli_images, COMMAND_TOOL, cli_images_help,
	  "List, build, pull and export language images" },
	{ "verify", cli_verify, COMMAND_TOOL, cli_verify_help,
	  "Check languages and containment in the real sandbox" },
	{ "keys", cli_keys, COMMAND_TOOL, cli_keys_help,
	  "Manage tenants' keys, limits and secrets" },
	{ "dead-letters", cli_dead_letters, COMMAND_TOOL, cli_dead_letters_help,
	  "List, show, retry and purge jobs that were given up" },
	{ "nginx", cli_nginx, COMMAND_TOOL, cli_nginx_help,
	  "Write the configuration for the system's nginx" },
	{ "doctor", cli_doctor, COMMAND_TOOL, cli_doctor_help,
	  "Check this host, and say how to mend each fault" },
	{ "settings", list_settings, COMMAND_NO_SETTINGS, "Usage: cee settings\n",
	  "List every setting with its default" },
	{ "tables", cli_tables, COMMAND_NO_SETTINGS, cli_tables_help,
	  "Print the program's own tables, for tests and tools" },
};

static void print_help(FILE *out)
{
	fputs("Usage: cee [--config FILE] COMMAND [ARGUMENT...]\n\n"
	      "Runs untrusted programs in single-use sandboxes.\n\nCommands:\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-14s %s\n", commands[i].name, commands[i].summary);
	fputs("\nOptions:\n"
	      "  --config FILE  Read settings from FILE; the environment overrides it\n"
	      "  -h, --help     Show this, or a command's own help\n"
	      "  --version      Show the version\n",
	      out);
}

struct options {
	const char *config_path;
	bool help;
	bool version;
};

/* Takes the common options out of argv, up to a "--". Returns the new argc, or -EINVAL. */
static int take_options(int argc, char **argv, struct options *options)
{
	int kept = 1;
	bool literal = false;
	for (int i = 1; i < argc; i++) {
		struct slice word = literal ? SLICE("") : slice_of(argv[i]);
		literal |= slice_is(word, "--");
		if (slice_is(word, "--help") || slice_is(word, "-h"))
			options->help = true;
		else if (slice_is(word, "--version"))
			options->version = true;
		else if (slice_consume(&word, "--config="))
			options->config_path = word.data;
		else if (!slice_is(word, "--config"))
			argv[kept++] = argv[i];
		else if (++i < argc)
			options->config_path = argv[i];
		else
			return -EINVAL;
	}
	argv[kept] = NULL;
	return kept;
}

/*
 * The installed settings file, or NULL if there is none. Setting CEE_STATE_DIR in the environment
 * starts a separate instance, which must not pick up the installed one's settings.
 */
static char *installed_config(void)
{
	auto_free char *path = getenv("CEE_STATE_DIR") ? NULL : paths_config();
	return path && (access(path, F_OK) == 0 || errno == EACCES) ? TAKE_PTR(path) : NULL;
}

static int dispatch(const struct command *command, int argc, char **argv, const char *config_path)
{
	if (command->kind == COMMAND_NO_SETTINGS)
		return command->run(argc, argv, NULL);

	log_set_component(command->name);
	auto_free char *installed = config_path ? NULL : installed_config();
	CLEANUP(settings_free) struct settings settings;
	struct error err;
	bool is_daemon = command->kind == COMMAND_DAEMON || command->kind == COMMAND_TIER;
	if (settings_load(&settings, config_path ? config_path : installed, &err) < 0 ||
	    (is_daemon && callback_hosts_check(&settings.callback_allowed_hosts, &err) < 0) ||
	    (is_daemon && callback_secrets_check(&settings.callback_secret, &err) < 0) ||
	    (is_daemon && docker_access_restrict(&settings, &err) < 0) ||
	    (command->kind == COMMAND_TIER && store_prepare(&settings, &err) < 0)) {
		report_failure("%s", err.message);
		return is_daemon ? PREFORK_EXIT_FATAL : 1;
	}
	log_set_level((enum log_level)settings.log_level);
	return command->run(argc, argv, &settings);
}

int main(int argc, char **argv)
{
	signal(SIGPIPE, SIG_IGN);
	json_init();

	struct options options = { 0 };
	argc = take_options(argc, argv, &options);
	if (argc < 0)
		return report_bad_usage("--config needs a file");
	if (options.version) {
		puts(PACKAGE_STRING);
		return 0;
	}
	if (argc < 2 || strcmp(argv[1], "help") == 0) {
		bool asked = options.help || argc >= 2;
		print_help(asked ? stdout : stderr);
		return asked ? 0 : EXIT_BAD_USAGE;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		const struct command *command = &commands[i];
		if (strcmp(argv[1], command->name) != 0)
			continue;
		if (!options.help)
			return dispatch(command, argc - 1, argv + 1, options.config_path);
		printf("%s.\n\n%s", command->summary, command->help);
		return 0;
	}
	return report_bad_usage("unknown command \"%s\"", argv[1]);
}
