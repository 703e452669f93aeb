/*
 * `cee verify` runs jobs through a launcher of its own, so it needs what a worker needs, root or
 * the Docker socket, and neither Redis nor a running engine. Nothing that a job prints is trusted.
 */
#include "diagnose/verify.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "cli/commands.h"
#include "worker/execute.h"

#define MAX_LINE_BYTES 240

const char cli_verify_help[] =
	"Usage: cee verify [LANGUAGE...]\n"
	"       cee verify --containment [LANGUAGE]\n"
	"\n"
	"Checks each language's image and runs its health check in the real sandbox, as set up by\n"
	"SANDBOX_BACKEND and DOCKER_RUNTIME. With no LANGUAGE, checks them all.\n"
	"\n"
	"  --containment  run harmless probes of the sandbox's guards instead, and print what\n"
	"                 holds; they need an image with python3, by default the first such\n"
	"\n"
	"Exits with 1 if a check fails. Run it as you run the worker.\n";

const struct launcher_language *verify_survey(const struct verifier *verifier,
					      const struct language *language)
{
	return &verifier->status.languages[language - verifier->languages->items];
}

char *verify_first_line(struct slice text)
{
	struct slice rest = slice_trim(text);
	struct slice line = { 0 };
	slice_split(&rest, '\n', &line);
	line = slice_trim(slice_at(line, 0, MAX_LINE_BYTES));
	struct buf shown = { 0 };
	for (size_t i = 0; i < line.len; i++)
		buf_add_byte(
			&shown,
			(char)(line.data[i] >= ' ' && line.data[i] <= '~' ? line.data[i] : '?'));
	return buf_take(&shown);
}

/* A runtime's last words name the fault; its first are often only a heading. */
static struct slice last_line(struct slice text)
{
	struct slice line = { 0 };
	for (struct slice rest = slice_trim(text); slice_split(&rest, '\n', &line);)
		if (!rest.len)
			break;
	return line;
}

char *verify_explain(const struct run_result *run, const char *cause)
{
	if (cause)
		return verify_first_line(slice_of(cause));
	if (run->timeout || run->oom)
		return xstrdup(run->timeout ? "it ran out of time" : "it ran out of memory");
	const struct buf *output = run->stderr_bytes.len ? &run->stderr_bytes : &run->stdout_bytes;
	auto_free char *line = verify_first_line(last_line(buf_slice(output)));
	return xasprintf("exit code %d%s%s", run->exit_code, *line ? ": " : "", line);
}

/* Sets `detail` to the version, or to what is wrong. */
static bool check_language(struct verifier *verifier, const struct language *language,
			   char **detail)
{
	const struct launcher_language *survey = verify_survey(verifier, language);
	if (!survey->available) {
		*detail = verify_first_line(slice_of(survey->reason));
		return false;
	}
	const char *line = *language->health_check_command ? language->health_check_command : ":";
	auto_result struct job_result result = { 0 };
	struct error err = { 0 };
	int rc = execute_shell(&verifier->launcher, verifier->settings, language, line, NULL,
			       &result, &err);
	const struct run_result *run = &result.run;
	if (rc < 0 || run->verdict != VERDICT_OK) {
		auto_free char *why = verify_explain(run, rc < 0 ? err.message : result.cause);
		*detail = xasprintf("the health check failed: %s", why);
		return false;
	}
	const struct buf *said = run->stdout_bytes.len ? &run->stdout_bytes : &run->stderr_bytes;
	const char *label = survey->image.version;
	*detail = verify_first_line(*label ? slice_of(label) : buf_slice(said));
	return true;
}

static int verify_languages(struct verifier *verifier, const struct language **chosen, size_t count)
{
	int id_width = (int)strlen("LANGUAGE");
	int image_width = (int)strlen("IMAGE");
	for (size_t i = 0; i < count; i++) {
		id_width = MAX(id_width, (int)strlen(chosen[i]->id));
		image_width = MAX(image_width, (int)strlen(chosen[i]->image));
	}
	printf("%-*s  %-*s  %-6s  VERSION\n", id_width, "LANGUAGE", image_width, "IMAGE", "STATUS");
	size_t failed = 0;
	for (size_t i = 0; i < count; i++) {
		auto_free char *detail = NULL;
		bool ok = check_language(verifier, chosen[i], &detail);
		printf("%-*s  %-*s  %-6s  %s\n", id_width, chosen[i]->id, image_width,
		       chosen[i]->image, ok ? "ok" : "FAILED", detail);
		(void)fflush(stdout);
		failed += !ok;
	}
	return failed ? cli_fail("%zu of %zu languages failed", failed, count) : 0;
}

static int verify(const struct settings *settings, const struct languages *languages,
		  const struct language **chosen, size_t count, bool containment)
{
	char secret[JOB_ID_SIZE];
	job_id_generate(secret);
	if (setenv(VERIFY_SECRET_VARIABLE, secret, 1) < 0)
		return cli_fail("cannot set %s", VERIFY_SECRET_VARIABLE);
	struct error err = { 0 };
	struct launcher_private launcher;
	if (launcher_start_private(settings, languages, &launcher, &err) < 0)
		return cli_fail("%s", err.message);

	auto_free struct verifier *verifier = xcalloc(1, sizeof(*verifier));
	verifier->settings = settings;
	verifier->languages = languages;
	launcher_client_init(&verifier->launcher, launcher.client_fd);
	launcher_status(&verifier->launcher, &verifier->status);
	int code;
	if (!verifier->status.ready)
		code = cli_fail("%s", verifier->status.reason);
	else if (containment)
		code = verify_containment(verifier, count ? chosen[0] : NULL);
	else
		code = verify_languages(verifier, chosen, count);
	launcher_client_close(&verifier->launcher);
	launcher_stop_private(&launcher);
	return code;
}

int cli_verify(int argc, char **argv, const struct settings *settings)
{
	struct error err = { 0 };
	auto_languages struct languages languages = { 0 };
	if (languages_load(settings, &languages, &err) < 0)
		return cli_fail("%s", err.message);

	auto_free const struct language **chosen =
		xcalloc((size_t)argc + languages.count, sizeof(const struct language *));
	size_t count = 0;
	bool containment = false;
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "--containment") == 0)
			containment = true;
		else if (argv[i][0] == '-')
			return cli_usage("unknown option %s", argv[i]);
		else if (languages_require(&languages, slice_of(argv[i]), &chosen[count++], &err) <
			 0)
			return cli_usage("%s", err.message);
	}
	if (containment && count > 1)
		return cli_usage("--containment takes one language at most");
	if (!containment && count == 0)
		for (; count < languages.count; count++)
			chosen[count] = &languages.items[count];
	return verify(settings, &languages, chosen, count, containment);
}
