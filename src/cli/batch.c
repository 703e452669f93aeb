/* cee batch */
#include <getopt.h>

#include "base/field.h"
#include "cli/commands.h"
#include "client/batch/run.h"

const char cli_batch_help[] =
	"Usage: cee batch IN.jsonl -o OUT.jsonl [OPTION...]\n"
	"\n"
	"Each line of IN, or of stdin for -, is a request as for POST /submit. Its result or\n"
	"error goes on the same line of OUT, with the request's \"label\". Run again after\n"
	"Ctrl-C or a crash, it goes on where it stopped, by the notes in OUT.jsonl.journal.\n"
	"\n"
	"  -o, --output FILE The file of results\n"
	"  --defaults JSON   Fields for each line that lacks them: '{\"language\":\"python\"}'\n"
	"  --jobs N          How many jobs the server has at once; else enough to keep it busy\n"
	"  --restart         Discard what OUT holds, and run every line again\n"
	"  --lost CHOICE     For a job that expired unread: stop (the default), rerun or skip\n"
	"  --url URL         The server; else CEE_URL, else http://127.0.0.1:8080\n"
	"\n"
	"CEE_API_KEY holds the key, if the server needs one.\n"
	"\n"
	"Exits with 0 if every program was judged, whatever its verdict, or: 1 some program was\n"
	"not, 2 bad usage, 125 cee failed, 130 stopped.\n";

static const struct option long_options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "defaults", required_argument, NULL, 'd' },
	{ "jobs", required_argument, NULL, 'j' },
	{ "restart", no_argument, NULL, 'r' },
	{ "lost", required_argument, NULL, 'l' },
	{ "url", required_argument, NULL, 'u' },
	{ 0 },
};

/* These return 0, or the exit status. */

static int take_defaults(const char *text, struct batch_options *out)
{
	struct error err;
	json_free(&out->defaults);
	int r = json_parse(slice_of(text), &out->defaults, &err);
	if (r == 0 && !cJSON_IsObject(out->defaults))
		r = field_wrong_type(out->defaults, "it", "a JSON object", &err);
	return r < 0 ? report_bad_usage("batch: --defaults: %s", err.message) : 0;
}

static int take_lost(const char *text, struct batch_options *out)
{
	static const char *const names[] = {
		[LOST_STOP] = "stop", [LOST_RERUN] = "rerun", [LOST_SKIP] = "skip"
	};
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (slice_is_nocase(slice_of(text), names[i])) {
			out->lost = (enum lost_choice)i;
			return 0;
		}
	}
	return report_bad_usage("batch: --lost is stop, rerun or skip, not \"%s\"", text);
}

static int take_input(const char *path, struct batch_options *out)
{
	if (out->input_path)
		return report_bad_usage("batch takes one input; name the output with -o");
	out->input_path = path;
	return 0;
}

static int take_option(int letter, const char *word, struct batch_options *out)
{
	switch (letter) {
	case 1:
		return take_input(optarg, out);
	case 'o':
		out->output_path = optarg;
		return 0;
	case 'd':
		return take_defaults(optarg, out);
	case 'j':
		if (slice_to_int(slice_of(optarg), 1, BATCH_MAX_AT_ONCE, &out->jobs) == 0)
			return 0;
		return report_bad_usage("batch: --jobs needs a number from 1 to %d, not \"%s\"",
					BATCH_MAX_AT_ONCE, optarg);
	case 'r':
		out->restart = true;
		return 0;
	case 'l':
		return take_lost(optarg, out);
	case 'u':
		out->url = optarg;
		return 0;
	case ':':
		return report_bad_usage("batch: %s needs a value", word);
	default:
		return report_bad_usage("batch: unknown option %s", word);
	}
}

static int parse(int argc, char **argv, struct batch_options *out)
{
	int status = 0;
	while (status == 0) {
		const char *word = argv[optind];
		/* The leading "-" makes getopt return operands as option 1. */
		int letter = getopt_long(argc, argv, "-:o:", long_options, NULL);
		if (letter == -1)
			break;
		status = take_option(letter, word, out);
	}
	for (int i = optind; i < argc && status == 0; i++)
		status = take_input(argv[i], out);
	if (status == 0 && (!out->input_path || !out->output_path))
		return report_bad_usage(
			"batch needs a file of requests, and -o with one for results");
	if (status == 0 && slice_is(slice_of(out->output_path), "-"))
		return report_bad_usage("batch: -o needs a file, so that a run can go on in it");
	return status;
}

int cli_batch(int argc, char **argv, UNUSED const struct settings *settings)
{
	struct batch_options options = { 0 };
	int status = parse(argc, argv, &options);
	if (status == 0)
		status = batch_run(&options);
	json_free(&options.defaults);
	return status;
}
