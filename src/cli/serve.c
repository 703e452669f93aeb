#include "host/serve.h"

#include "cli/commands.h"

const char cli_serve_help[] =
	"Usage: cee serve [--write-log]\n"
	"\n"
	"Runs all that APP_MODE names in the foreground: the API tier behind a private nginx,\n"
	"the worker, and a private Redis unless REDIS_URL is set. A part that dies is restarted.\n"
	"Data and pid files are in CEE_STATE_DIR. SIGTERM or Ctrl-C lets running jobs finish,\n"
	"and then stops everything; queued jobs wait for the next start.\n"
	"\n"
	"  --write-log  log to CEE_STATE_DIR/serve.log, which is rotated at MAX_LOG_MB\n";

int cli_serve(int argc, char **argv, const struct settings *settings)
{
	bool write_log = argc > 1 && slice_is(slice_of(argv[1]), "--write-log");
	if (argc > 1 + write_log)
		return report_bad_usage("serve does not take \"%s\"", argv[1 + write_log]);
	return serve_run(settings, write_log);
}
