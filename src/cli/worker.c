#include "worker/master.h"

#include "api/cee/callback_form.h"
#include "api/cee/request/request.h"
#include "api/judge0/answer.h"
#include "cli/commands.h"

const char cli_worker_help[] =
	"Usage: cee worker\n"
	"\n"
	"Runs MAX_WORKERS slots that take jobs from Redis, and the launcher that makes their\n"
	"sandboxes. On SIGTERM, running jobs get SHUTDOWN_GRACE_MS to finish, and those that\n"
	"do not go back to the queue.\n";

static const struct callback_form *const callback_forms[] = { &cee_callback_form,
							      &judge0_callback_form, NULL };

int cli_worker(int argc, char **argv, const struct settings *settings)
{
	if (argc > 1)
		return report_bad_usage("worker takes no argument, but got %s", argv[1]);
	struct error err;
	int r = worker_run(settings, first_release_request_to_spec, callback_forms, &err);
	return r < 0 ? report_failure("%s", err.message) : r;
}
