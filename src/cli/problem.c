/* cee problem and cee judge, which share their options. */
#include <getopt.h>
#include <math.h>
#include <string.h>

#include "cli/commands.h"
#include "client/problem/commands.h"

#define SERVER_HELP                                                                                \
	"  --url URL         The server; else CEE_URL, else http://127.0.0.1:8080\n"               \
	"\n"                                                                                       \
	"CEE_API_KEY holds the key, if the server needs one.\n"

const char cli_problem_help[] =
	"Usage: cee problem add PATH [OPTION...]      store a problem on the server\n"
	"       cee problem verify PATH [OPTION...]   judge the package's own submissions\n"
	"       cee problem list [--json]\n"
	"       cee problem remove NAME...\n"
	"\n"
	"PATH is a Kattis problem package, as a folder or a zip, or a folder in which each\n"
	"NAME.in has a NAME.ans or NAME.out.\n"
	"\n"
	"  --name NAME       For add: in place of the folder's name\n"
	"  --hidden          For add: results show nothing of the tests, and a submission can\n"
	"                    bring no commands, arguments, environment or output files\n"
	"  --time-limit S    For add and verify: CPU seconds for each test. Else the package's,\n"
	"                    else it is derived from the accepted submissions\n"
	"  --jobs N          For add and verify: how many submissions are judged at once (8)\n"
	"  --json            For all but remove: print JSON, and nothing else\n" SERVER_HELP "\n"
	"verify exits with 0 if some submission can run, and each that can gets what its folder\n"
	"says; else with 1.\n";

const char cli_judge_help[] =
	"Usage: cee judge [OPTION...] PROBLEM FILE|FOLDER...\n"
	"\n"
	"PROBLEM is the name of a stored problem, or the path of a package; see cee problem.\n"
	"Prints a row for each test. Ctrl-C cancels the job.\n"
	"\n"
	"  -l, --language ID The language, if the extensions do not tell\n"
	"  --entry PATH      The main file\n"
	"  --time-limit S    With a package's path: CPU seconds for each test\n"
	"  --json            Print the result as JSON, and nothing else\n" SERVER_HELP "\n"
	"Exits with 0 if the program is accepted and passes every test, or: 1 it is not,\n"
	"2 bad usage, 125 cee or the problem's checker failed, 130 cancelled.\n";

static const struct option long_options[] = {
	{ "name", required_argument, NULL, 'n' },
	{ "hidden", no_argument, NULL, 'h' },
	{ "time-limit", required_argument, NULL, 't' },
	{ "jobs", required_argument, NULL, 'j' },
	{ "json", no_argument, NULL, 'J' },
	{ "url", required_argument, NULL, 'u' },
	{ "language", required_argument, NULL, 'l' },
	{ "entry", required_argument, NULL, 'e' },
	{ 0 },
};

struct action {
	const char *name;
	int (*run)(const struct problem_options *options);
	/* The letters, in long_options, of those that it takes. */
	const char *options;
	size_t min_operands;
	size_t max_operands;
	const char *operands;
};

static const struct action actions[] = {
	{ "add", problem_command_add, "nhtjJu", 1, 1, "one package's path" },
	{ "verify", problem_command_verify, "tjJu", 1, 1, "one package's path" },
	{ "list", problem_command_list, "Ju", 0, 0, "no argument" },
	{ "remove", problem_command_remove, "u", 1, SIZE_MAX, "the names of problems" },
};

static const struct action judge = {
	"judge", problem_command_judge, "letJu", 2, SIZE_MAX, "a problem, and the files to judge",
};

/* Returns 0, or the exit status. */
static int take_option(const char *command, int letter, struct problem_options *out)
{
	char *end = NULL;
	switch (letter) {
	case 'n':
		out->name = optarg;
		return 0;
	case 'h':
		out->hidden = true;
		return 0;
	case 'J':
		out->json = true;
		return 0;
	case 'u':
		out->url = optarg;
		return 0;
	case 'l':
		out->language = optarg;
		return 0;
	case 'e':
		out->entry = optarg;
		return 0;
	case 'j':
		if (slice_to_int(slice_of(optarg), 1, PROBLEM_MAX_JOBS, &out->jobs) == 0)
			return 0;
		return report_bad_usage("%s: --jobs needs a number from 1 to %d, not \"%s\"",
					command, PROBLEM_MAX_JOBS, optarg);
	default:
		out->time_limit_seconds = strtod(optarg, &end);
		if (!*end && isfinite(out->time_limit_seconds) && out->time_limit_seconds > 0)
			return 0;
		return report_bad_usage(
			"%s: --time-limit needs seconds, such as 2 or 1.5, not \"%s\"", command,
			optarg);
	}
}

static int parse(const struct action *action, int argc, char **argv, struct problem_options *out)
{
	for (;;) {
		const char *word = argv[optind];
		/* The leading "-" makes getopt return operands as option 1. */
		int letter = getopt_long(argc, argv, "-:l:", long_options, NULL);
		if (letter == -1)
			break;
		if (letter == 1)
			strv_add(&out->operands, optarg);
		else if (letter == ':')
			return report_bad_usage("%s: %s needs a value", action->name, word);
		else if (!strchr(action->options, letter))
			return report_bad_usage("%s: unknown option %s", action->name, word);
		else if (take_option(action->name, letter, out) != 0)
			return EXIT_BAD_USAGE;
	}
	for (int i = optind; i < argc; i++)
		strv_add(&out->operands, argv[i]);
	if (out->operands.count < action->min_operands ||
	    out->operands.count > action->max_operands)
		return report_bad_usage("%s takes %s", action->name, action->operands);
	return 0;
}

static int run(const struct action *action, int argc, char **argv)
{
	struct problem_options options = { .jobs = PROBLEM_DEFAULT_JOBS };
	int status = parse(action, argc, argv, &options);
	if (status == 0)
		status = action->run(&options);
	strv_free(&options.operands);
	return status;
}

int cli_problem(int argc, char **argv, UNUSED const struct settings *settings)
{
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(actions); i++)
		if (strcmp(argv[1], actions[i].name) == 0)
			return run(&actions[i], argc - 1, argv + 1);
	return report_bad_usage("problem: start with add, verify, list or remove");
}

int cli_judge(int argc, char **argv, UNUSED const struct settings *settings)
{
	return run(&judge, argc, argv);
}
