/* The options of `cee run`. */
#include "client/run.h"

#include <getopt.h>
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "cli/commands.h"

const char cli_run_help[] =
	"Usage: cee run [OPTION...] FILE|FOLDER... [-- ARGUMENT...]\n"
	"\n"
	"The entry point is the file that has the language's usual name, such as main.py, else\n"
	"the first source file. Piped input becomes the program's stdin.\n"
	"Ctrl-C cancels the job. An option marked + may be repeated.\n"
	"\n"
	"The program:\n"
	"  -l, --language ID         The language, if the extensions do not tell\n"
	"  --entry PATH              The main file\n"
	"  --archive FILE            A zip or a tar to unpack; it can be the whole program\n"
	"  --compile-arg ARG       + For the compiler\n"
	"  --interpreter-arg ARG   + For the runtime, before the program's name\n"
	"  --compile-command LINE    A shell line in place of the language's compiler\n"
	"  --run-command LINE        A shell line in place of the language's way to run\n"
	"  --compile-only GLOB     + Delete the files that match after compiling\n"
	"  --env NAME[=VALUE]      + Set a variable; without a value, to the one it has here\n"
	"\n"
	"Limits:\n"
	"  --timeout-ms N            Wall time\n"
	"  --cpu-time-ms N           CPU time of all its processes\n"
	"  --memory-mb N             Memory\n"
	"  --stack-mb N              The stack\n"
	"  --address-space-mb N      Virtual memory\n"
	"  --max-processes N         Processes and threads\n"
	"  --max-file-bytes N        The size of a file that it writes\n"
	"  --output-limit-bytes N    End it once it has printed more\n"
	"\n"
	"Input and output:\n"
	"  -i, --interactive         Answer the program as it runs: in this terminal, where\n"
	"                            Ctrl-] cancels the job, or from a pipe as the input comes\n"
	"  -n, --no-stdin            Read nothing from stdin\n"
	"  --merge-stderr            Send its stderr to stdout, in the order written\n"
	"  --line-buffered           Let each line out at once: the default\n"
	"  --no-line-buffered        Let it buffer: the default with --cpu-time-ms, when\n"
	"                            grading or with --json\n"
	"  --output-files GLOB     + Fetch the files that match\n"
	"  --output-dir DIR          Where they go (cee-output)\n"
	"  --json                    Print the result as JSON, and nothing else\n"
	"  --callback-url URL        Have the server also send the job's record there\n"
	"\n"
	"Grading:\n"
	"  --tests DIR             + Each NAME.in below DIR, with NAME.ans (else NAME.out), is\n"
	"                            a test. What is in NAME.files/ is in that test alone\n"
	"  --expected-output FILE    One test: compare the output with FILE\n"
	"  --compare MODE            lines (the default), exact, tokens, float or kattis\n"
	"  --tolerance X             For --compare float (1e-6), which it implies\n"
	"  --ignore-case             Take capital and small letters as equal\n"
	"  --stop-on-failure         Skip the tests after the first that fails\n"
	"  --return-output WHICH     Whose output --json has: all (the default), failed or none\n"
	"  --report GLOB             Judge by the JUnit XML that the run writes there\n"
	"\n"
	"The server:\n"
	"  --url URL                 Else CEE_URL, else http://127.0.0.1:8080\n"
	"\n"
	"CEE_API_KEY holds the key, if the server needs one.\n"
	"\n"
	"Exits with the program's or the compiler's code, or: 1 a test failed, 2 bad usage,\n"
	"124 timed out, 125 cee itself failed, 130 cancelled, 137 out of memory, 153 too much\n"
	"output, or 128 plus the number of a signal that stopped cee run.\n";

/* Each take_ function stores an option's value in `field`, a member of struct run_options. */

static int take_flag(UNUSED const char *value, void *field, UNUSED struct error *err)
{
	*(bool *)field = true;
	return 0;
}

static int take_text(const char *value, void *field, UNUSED struct error *err)
{
	*(const char **)field = value;
	return 0;
}

static int take_word(const char *value, void *field, UNUSED struct error *err)
{
	strv_add(field, value);
	return 0;
}

static int take_limit(const char *value, void *field, struct error *err)
{
	if (slice_to_int(slice_of(value), 1, INT64_MAX, field) < 0)
		return error_set(err, EINVAL, "needs a whole number above 0, not \"%s\"", value);
	return 0;
}

static int take_tolerance(const char *value, void *field, struct error *err)
{
	char *end;
	double tolerance = strtod(value, &end);
	if (end == value || *end || !isfinite(tolerance) || tolerance < 0)
		return error_set(err, EINVAL, "needs a number from 0, not \"%s\"", value);
	*(double *)field = tolerance;
	return 0;
}

static int take_variable(const char *value, void *field, struct error *err)
{
	if (!*value || *value == '=')
		return error_set(err, EINVAL, "needs NAME=VALUE or NAME, not \"%s\"", value);
	if (strchr(value, '='))
		return take_word(value, field, err);
	const char *here = getenv(value);
	if (!here)
		return error_set(err, EINVAL, "names %s, which is not set here", value);
	strv_push(field, xasprintf("%s=%s", value, here));
	return 0;
}

#define AT(member) offsetof(struct run_options, member)

static const struct run_option {
	const char *name;
	int (*take)(const char *value, void *field, struct error *err);
	size_t offset;
	char letter;
} option_table[] = {
	{ "language", take_text, AT(language), 'l' },
	{ "entry", take_text, AT(entry) },
	{ "archive", take_text, AT(archive) },
	{ "compile-arg", take_word, AT(compile_args) },
	{ "interpreter-arg", take_word, AT(interpreter_args) },
	{ "compile-command", take_text, AT(compile_command) },
	{ "run-command", take_text, AT(run_command) },
	{ "compile-only", take_word, AT(compile_only) },
	{ "env", take_variable, AT(env) },
	{ "timeout-ms", take_limit, AT(timeout_ms) },
	{ "cpu-time-ms", take_limit, AT(cpu_time_ms) },
	{ "memory-mb", take_limit, AT(memory_mb) },
	{ "stack-mb", take_limit, AT(stack_mb) },
	{ "address-space-mb", take_limit, AT(address_space_mb) },
	{ "max-processes", take_limit, AT(max_processes) },
	{ "max-file-bytes", take_limit, AT(max_file_bytes) },
	{ "output-limit-bytes", take_limit, AT(output_limit_bytes) },
	{ "interactive", take_flag, AT(interactive), 'i' },
	{ "no-stdin", take_flag, AT(no_stdin), 'n' },
	{ "merge-stderr", take_flag, AT(merge_stderr) },
	{ "line-buffered", take_flag, AT(line_buffered) },
	{ "no-line-buffered", take_flag, AT(no_line_buffered) },
	{ "output-files", take_word, AT(output_globs) },
	{ "output-dir", take_text, AT(output_dir) },
	{ "callback-url", take_text, AT(callback_url) },
	{ "json", take_flag, AT(json) },
	{ "tests", take_word, AT(test_dirs) },
	{ "expected-output", take_text, AT(expected_output) },
	{ "compare", take_text, AT(compare) },
	{ "tolerance", take_tolerance, AT(tolerance) },
	{ "ignore-case", take_flag, AT(ignore_case) },
	{ "stop-on-failure", take_flag, AT(stop_on_failure) },
	{ "return-output", take_text, AT(return_output) },
	{ "report", take_text, AT(report) },
	{ "url", take_text, AT(url) },
};

/* What getopt_long() returns for a row of the table. */
static int option_code(size_t row)
{
	return option_table[row].letter ? option_table[row].letter : UINT8_MAX + 1 + (int)row;
}

static int take_option(int code, const char *word, struct run_options *out, struct error *err)
{
	if (code == 1)
		return take_word(optarg, &out->paths, err);
	if (code == ':')
		return error_set(err, EINVAL, "%s needs a value", word);
	for (size_t row = 0; row < ARRAY_SIZE(option_table); row++) {
		const struct run_option *option = &option_table[row];
		struct error why;
		if (code != option_code(row))
			continue;
		if (option->take(optarg, (char *)out + option->offset, &why) < 0)
			return error_set(err, EINVAL, "--%s %s", option->name, why.message);
		return 0;
	}
	return error_set(err, EINVAL, "unknown option %s; the program's own go after --", word);
}

static int check_options(const struct run_options *options, struct error *err)
{
	if (!options->paths.count && !options->archive)
		return error_set(err, EINVAL, "name the file to run");
	if (options->line_buffered && options->no_line_buffered)
		return error_set(err, EINVAL,
				 "give --line-buffered or --no-line-buffered, not both");
	if (options->interactive &&
	    (run_options_have_tests(options) || options->no_stdin || options->json))
		return error_set(err, EINVAL,
				 "--interactive cannot go with --tests, --expected-output, "
				 "--no-stdin or --json");
	if (options->test_dirs.count && options->expected_output)
		return error_set(err, EINVAL, "give --tests or --expected-output, not both");
	if (!run_options_have_tests(options) &&
	    (options->compare || options->ignore_case || options->stop_on_failure ||
	     options->return_output))
		return error_set(err, EINVAL,
				 "--compare, --tolerance, --ignore-case, --stop-on-failure and "
				 "--return-output need --tests or --expected-output");
	return 0;
}

/* Free the options whatever the outcome. */
static int parse_options(int argc, char **argv, struct run_options *out, struct error *err)
{
	*out = (struct run_options){
		.output_dir = "cee-output",
		.tolerance = -1,
	};
	struct option long_options[ARRAY_SIZE(option_table) + 1] = { 0 };
	for (size_t row = 0; row < ARRAY_SIZE(option_table); row++) {
		int argument =
			option_table[row].take == take_flag ? no_argument : required_argument;
		long_options[row] =
			(struct option){ option_table[row].name, argument, NULL, option_code(row) };
	}
	for (;;) {
		const char *word = argv[optind];
		/* The leading "-" makes getopt return files as option 1 and stop only at "--". */
		int code = getopt_long(argc, argv, "-:il:n", long_options, NULL);
		if (code == -1)
			break;
		if (take_option(code, word, out, err) < 0)
			return -EINVAL;
	}
	for (int i = optind; i < argc; i++)
		strv_add(&out->args, argv[i]);
	if (!out->compare && out->tolerance >= 0)
		out->compare = "float";
	return check_options(out, err);
}

static void free_options(struct run_options *options)
{
	strv_free(&options->output_globs);
	strv_free(&options->paths);
	strv_free(&options->args);
	strv_free(&options->compile_args);
	strv_free(&options->interpreter_args);
	strv_free(&options->compile_only);
	strv_free(&options->env);
	strv_free(&options->test_dirs);
}

int cli_run(int argc, char **argv, UNUSED const struct settings *settings)
{
	struct error err;
	CLEANUP(free_options) struct run_options options;
	if (parse_options(argc, argv, &options, &err) < 0)
		return report_bad_usage("run: %s", err.message);
	return run_program(&options);
}
