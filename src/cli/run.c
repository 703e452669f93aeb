#include "client/run.h"

#include <getopt.h>
#include <math.h>

#include "cli/commands.h"

const char cli_run_help[] =
	"Usage: cee run [OPTION...] FILE... [-- ARGUMENT...]\n"
	"\n"
	"The first source file is the entry point. Piped input becomes the program's stdin.\n"
	"Ctrl-C cancels the job.\n"
	"\n"
	"Options:\n"
	"  -l, --language ID    The language, if the extension does not tell\n"
	"  -n, --no-stdin       Read nothing from stdin\n"
	"  --tests DIR          Grade against DIR/NAME.in and NAME.out (or NAME.ans)\n"
	"  --compare MODE       lines (the default), exact, tokens or float\n"
	"  --tolerance X        For --compare float (1e-6)\n"
	"  --stop-on-failure    Skip the tests after the first that fails\n"
	"  --timeout-ms N       Lower the time limit\n"
	"  --memory-mb N        Lower the memory limit\n"
	"  --output-files GLOB  Fetch the files that match; may be repeated\n"
	"  --output-dir DIR     Where they go (cee-output)\n"
	"  --json               Print the result as JSON, and nothing else\n"
	"  --url URL            The server; else CEE_URL, else http://127.0.0.1:8080\n"
	"\n"
	"CEE_API_KEY holds the key, if the server needs one.\n"
	"\n"
	"Exits with the program's or the compiler's code, or: 1 a test failed, 2 bad usage,\n"
	"124 timed out, 125 cee itself failed, 130 cancelled, 137 out of memory, or 128 plus the\n"
	"number of a signal that stopped cee run.\n";

static const struct option long_options[] = {
	{ "language", required_argument, NULL, 'l' },
	{ "no-stdin", no_argument, NULL, 'n' },
	{ "tests", required_argument, NULL, 't' },
	{ "compare", required_argument, NULL, 'c' },
	{ "tolerance", required_argument, NULL, 'e' },
	{ "stop-on-failure", no_argument, NULL, 's' },
	{ "timeout-ms", required_argument, NULL, 'w' },
	{ "memory-mb", required_argument, NULL, 'm' },
	{ "output-files", required_argument, NULL, 'o' },
	{ "output-dir", required_argument, NULL, 'd' },
	{ "json", no_argument, NULL, 'j' },
	{ "url", required_argument, NULL, 'u' },
	{ 0 },
};

static int parse_limit(const char *name, const char *text, int64_t *out, struct error *err)
{
	if (slice_to_int(slice_of(text), 1, INT32_MAX, out) < 0)
		return error_set(err, EINVAL, "%s needs a whole number above 0, not \"%s\"", name,
				 text);
	return 0;
}

static int parse_tolerance(const char *text, double *out, struct error *err)
{
	char *end;
	*out = strtod(text, &end);
	if (end == text || *end || !isfinite(*out) || *out < 0)
		return error_set(err, EINVAL, "--tolerance needs a number from 0, not \"%s\"",
				 text);
	return 0;
}

static int take_option(int letter, const char *word, struct run_options *out, struct error *err)
{
	switch (letter) {
	case 1:
		strv_add(&out->files, optarg);
		return 0;
	case 'o':
		strv_add(&out->output_globs, optarg);
		return 0;
	case 'l':
		out->language = optarg;
		return 0;
	case 't':
		out->tests_dir = optarg;
		return 0;
	case 'c':
		out->compare = optarg;
		return 0;
	case 'd':
		out->output_dir = optarg;
		return 0;
	case 'u':
		out->url = optarg;
		return 0;
	case 'n':
		out->no_stdin = true;
		return 0;
	case 's':
		out->stop_on_failure = true;
		return 0;
	case 'j':
		out->json = true;
		return 0;
	case 'e':
		return parse_tolerance(optarg, &out->tolerance, err);
	case 'w':
		return parse_limit("--timeout-ms", optarg, &out->timeout_ms, err);
	case 'm':
		return parse_limit("--memory-mb", optarg, &out->memory_mb, err);
	case ':':
		return error_set(err, EINVAL, "%s needs a value", word);
	default:
		return error_set(err, EINVAL, "unknown option %s; the program's own go after --",
				 word);
	}
}

/* Free the options whatever the outcome. */
static int parse_options(int argc, char **argv, struct run_options *out, struct error *err)
{
	const char *url = getenv("CEE_URL");
	*out = (struct run_options){
		.url = url && *url ? url : "http://127.0.0.1:8080",
		.output_dir = "cee-output",
		.tolerance = -1,
	};
	for (;;) {
		const char *word = argv[optind];
		/* The leading "-" makes getopt return files as option 1 and stop only at "--". */
		int letter = getopt_long(argc, argv, "-:l:n", long_options, NULL);
		if (letter == -1)
			break;
		if (take_option(letter, word, out, err) < 0)
			return -EINVAL;
	}
	for (int i = optind; i < argc; i++)
		strv_add(&out->args, argv[i]);
	if (out->files.count == 0)
		return error_set(err, EINVAL, "name the file to run");
	if (!out->tests_dir && (out->compare || out->tolerance >= 0 || out->stop_on_failure))
		return error_set(err, EINVAL,
				 "--compare, --tolerance and --stop-on-failure need --tests");
	if (!out->compare && out->tolerance >= 0)
		out->compare = "float";
	return 0;
}

static void free_options(struct run_options *options)
{
	strv_free(&options->files);
	strv_free(&options->args);
	strv_free(&options->output_globs);
}

int cli_run(int argc, char **argv, UNUSED const struct settings *settings)
{
	struct error err;
	CLEANUP(free_options) struct run_options options;
	if (parse_options(argc, argv, &options, &err) < 0)
		return report_bad_usage("run: %s", err.message);
	return run_program(&options);
}
