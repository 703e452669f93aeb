#include "diagnose/doctor.h"

#include "cli/commands.h"

const char cli_doctor_help[] =
	"Usage: cee doctor\n"
	"\n"
	"Checks the settings, cgroups, Docker, images, Redis, Postgres, the blob store, nginx,\n"
	"sockets and SELinux labels, as far as APP_MODE puts them on this host, and runs one job.\n"
	"Each fault comes with its remedy, and makes the exit code 1. Run it as root, with the\n"
	"engine's settings.\n";

int cli_doctor(int argc, char **argv, const struct settings *settings)
{
	if (argc > 1)
		return report_bad_usage("doctor does not take \"%s\"", argv[1]);
	return doctor_run(settings);
}
