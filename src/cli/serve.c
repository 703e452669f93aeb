#include "host/serve.h"

#include "cli/commands.h"

const char cli_serve_help[] =
	"Usage: cee serve\n"
	"\n"
	"Runs all that APP_MODE names in the foreground: the API tier behind a private nginx,\n"
	"the worker, and a private Redis unless REDIS_URL is set. A part that dies is restarted.\n"
	"Data and pid files are in CEE_STATE_DIR. SIGTERM or Ctrl-C lets running jobs finish,\n"
	"and then stops everything; queued jobs wait for the next start.\n";

int cli_serve(int argc, char **argv, const struct settings *settings)
{
	if (argc > 1)
		return report_bad_usage("serve does not take \"%s\"", argv[1]);
	return serve_run(settings);
}
