/*
 * `cee verify` runs jobs through a launcher of its own, so it needs what a worker needs, root or
 * the Docker socket, and neither Redis nor a running engine. Nothing that a job prints is trusted.
 */
#include "diagnose/verify.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/exit_status.h"
#include "base/paths.h"
#include "diagnose/verifier.h"
#include "diagnose/verify_containment.h"

/* Runs a language's health check, and sets `detail` to its version or to what is wrong. */
static bool check_language(struct verifier *verifier, const struct language *language,
			   char **detail)
{
	const struct launcher_language *status = verify_language_status(verifier, language);
	if (!status->available) {
		*detail = verify_first_line(slice_of(status->reason));
		return false;
	}
	const char *line = *language->health_check_command ? language->health_check_command : ":";
	auto_result struct job_result result = { 0 };
	struct executor executor = { &verifier->launcher, verifier->settings, language };
	auto_free char *why = verify_command(&executor, line, &result);
	if (why) {
		*detail = xasprintf("the health check failed: %s", why);
		return false;
	}
	const struct run_result *run = &result.run;
	const struct buf *output = run->stdout_bytes.len ? &run->stdout_bytes : &run->stderr_bytes;
	const char *label = status->image.version;
	*detail = verify_first_line(*label ? slice_of(label) : buf_slice(output));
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
	return failed ? report_failure("%zu of %zu languages failed", failed, count) : 0;
}

/* Few hosts build every language that comes with cee, so lacking one is no fault. */
static bool is_shipped_and_unbuilt(struct verifier *verifier, const struct language *language)
{
	const struct launcher_language *status = verify_language_status(verifier, language);
	auto_free char *image = xasprintf("cee-%s:latest", language->id);
	auto_free char *name = xasprintf("images/%s/starter", language->id);
	auto_free char *folder = paths_data(name);
	return !status->available && !status->withdrawal[0] &&
	       strcmp(language->image, image) == 0 && access(folder, F_OK) == 0;
}

static int verify_all_languages(struct verifier *verifier, const struct language **chosen)
{
	size_t count = 0;
	auto_strv struct strv unbuilt = { 0 };
	for (size_t i = 0; i < verifier->languages->count; i++) {
		const struct language *language = &verifier->languages->items[i];
		if (is_shipped_and_unbuilt(verifier, language))
			strv_add(&unbuilt, language->id);
		else
			chosen[count++] = language;
	}
	auto_free char *list = strv_join(&unbuilt, ", ");
	if (unbuilt.count)
		fprintf(stderr, "Not built, and so not checked: %s\n", list);
	if (count == 0)
		return report_failure("no language is built: `cee images build python` builds one");
	return verify_languages(verifier, chosen, count);
}

int verify_run(const struct settings *settings, const struct languages *languages,
	       const struct language **chosen, size_t count, bool containment)
{
	char secret[JOB_ID_SIZE];
	job_id_generate(secret);
	if (setenv(VERIFY_SECRET_VARIABLE, secret, 1) < 0)
		return report_failure("cannot set %s", VERIFY_SECRET_VARIABLE);
	struct error err = { 0 };
	struct launcher_private launcher;
	if (launcher_start_private(settings, languages, &launcher, &err) < 0)
		return report_failure("%s", err.message);

	auto_free struct verifier *verifier = xcalloc(1, sizeof(*verifier));
	verifier->settings = settings;
	verifier->languages = languages;
	launcher_client_init(&verifier->launcher, launcher.client_fd);
	launcher_status(&verifier->launcher, &verifier->status);
	int code;
	if (!verifier->status.ready)
		code = report_failure("%s", verifier->status.reason);
	else if (containment)
		code = verify_containment(verifier, count ? chosen[0] : NULL);
	else if (count == 0)
		code = verify_all_languages(verifier, chosen);
	else
		code = verify_languages(verifier, chosen, count);
	launcher_client_close(&verifier->launcher);
	launcher_stop_private(&launcher);
	return code;
}
