#include "diagnose/verify.h"

#include <string.h>

#include "base/alloc.h"
#include "cli/commands.h"

const char cli_verify_help[] =
	"Usage: cee verify [LANGUAGE...]\n"
	"       cee verify --containment [LANGUAGE]\n"
	"\n"
	"Checks each language's image and runs its health check in the real sandbox, as set up by\n"
	"SANDBOX_BACKEND and DOCKER_RUNTIME. With no LANGUAGE, checks them all, but for\n"
	"those that come with cee and are not built.\n"
	"\n"
	"  --containment  run harmless probes of the sandbox's guards instead, and print what\n"
	"                 holds; they need an image with python3, by default the first such\n"
	"\n"
	"Exits with 1 if a check fails. Run it as you run the worker.\n";

int cli_verify(int argc, char **argv, const struct settings *settings)
{
	struct error err = { 0 };
	auto_languages struct languages languages = { 0 };
	if (languages_load(settings, &languages, &err) < 0)
		return report_failure("%s", err.message);

	auto_free const struct language **chosen =
		xcalloc((size_t)argc + languages.count, sizeof(const struct language *));
	size_t count = 0;
	bool containment = false;
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "--containment") == 0)
			containment = true;
		else if (argv[i][0] == '-')
			return report_bad_usage("unknown option %s", argv[i]);
		else if (languages_require(&languages, slice_of(argv[i]), &chosen[count++], &err) <
			 0)
			return report_bad_usage("%s", err.message);
	}
	if (containment && count > 1)
		return report_bad_usage("--containment takes one language at most");
	return verify_run(settings, &languages, chosen, count, containment);
}
