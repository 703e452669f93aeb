/* `cee redis`. It runs as CEE_USER, and trusts whoever can open its socket: that user and root. */
#include <stdio.h>

#include "base/prefork.h"
#include "cli/commands.h"
#include "host/private_redis.h"

const char cli_redis_help[] =
	"Usage: cee redis\n"
	"\n"
	"Runs Redis in the foreground as CEE_USER, on CEE_RUN_DIR/redis.sock, with its data in\n"
	"CEE_STATE_DIR/redis. Every write is on disk before it is answered. With REDIS_URL set\n"
	"there is no need for it, and it exits at once.\n"
	"\n"
	"  --needed  start nothing; exit with 0 if REDIS_URL is unset, else with 1\n";

int cli_redis(int argc, char **argv, const struct settings *settings)
{
	if (argc == 2 && slice_is(slice_of(argv[1]), "--needed"))
		return settings->redis_private ? 0 : 1;
	if (argc > 1)
		return report_bad_usage("redis does not take \"%s\"", argv[1]);
	if (!settings->redis_private) {
		puts("REDIS_URL is set, so no private Redis is needed.");
		return 0;
	}
	struct error err;
	private_redis_exec(settings, &err);
	report_failure("%s", err.message);
	return PREFORK_EXIT_FATAL;
}
