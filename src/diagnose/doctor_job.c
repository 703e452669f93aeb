/* The doctor's last check: it submits a starter program to the queue, and awaits its result. */
#include "api/cee/request/request.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/json.h"
#include "base/paths.h"
#include "base/utf8.h"
#include "diagnose/doctor_checks.h"
#include "store/queue/accept.h"
#include "store/queue/jobs.h"
#include "store/queue/workers.h"

#define JOB_WAIT_MS 120000
#define STARTER_OUTPUT "Hello, world!\n"

/* The first language that a worker offers and that has a starter program, which goes to `code`. */
static const struct language *pick_language(const struct doctor *doctor,
					    const struct announced_languages *offered,
					    struct buf *code)
{
	for (size_t i = 0; i < doctor->languages.count; i++) {
		const struct language *language = &doctor->languages.items[i];
		auto_free char *name =
			xasprintf("images/%s/starter/%s", language->id, language->filename);
		auto_free char *path = paths_data(name);
		const struct announced_language *announced =
			announced_languages_find(offered, language->id);
		if (announced && announced->available && io_read_file(path, MIB, code, NULL) == 0)
			return language;
	}
	return NULL;
}

static int submit(struct store *store, const struct request_rules *rules,
		  const struct language *language, struct slice code, struct admission *admission,
		  struct error *err)
{
	auto_json cJSON *request = cJSON_CreateObject();
	json_add_text(request, "language", language->id);
	json_add_slice(request, "code", code);
	auto_buf struct buf body = { 0 };
	json_print(&body, request);
	auto_spec struct job_spec spec = { 0 };
	auto_strv struct strv warnings = { 0 };
	const struct submission submission = { RECORD_DEFAULT_TENANT, &spec,
					       .request = buf_slice(&body) };
	int rc = request_to_spec(submission.request, rules, &spec, &warnings, err);
	if (rc == 0)
		rc = store_accept(store, &submission, admission, err);
	if (rc == 0 && admission->kind != ADMISSION_ACCEPTED)
		return error_set(err, EBUSY, "the job was refused: %s", admission->message);
	return rc;
}

static int await_result(struct store *store, const char *id, struct job_progress *progress,
			struct error *err)
{
	int64_t deadline_ms = clock_ms() + JOB_WAIT_MS;
	while (clock_left_ms(deadline_ms) > 0) {
		job_progress_free(progress);
		int rc = store_get_progress(
			store, id, (struct progress_query){ .with_result = true }, progress, err);
		if (rc < 0 || progress->complete)
			return rc;
		clock_sleep_ms(50);
	}
	return error_set(err, ETIMEDOUT, "the job %s has not ended after %d s", id,
			 JOB_WAIT_MS / 1000);
}

static void run_starter(struct doctor *doctor, struct store *store, const struct language *language,
			struct slice code)
{
	struct error err;
	struct admission admission = { 0 };
	auto_progress struct job_progress progress = { 0 };
	if (submit(store, &(struct request_rules){ doctor->settings, &doctor->languages }, language,
		   code, &admission, &err) < 0 ||
	    await_result(store, admission.id, &progress, &err) < 0) {
		doctor_fault(doctor, "see the queue on /dashboard/, and journalctl -u cee-worker",
			     "%s", err.message);
		return;
	}
	const struct run_result *run = &progress.result.run;
	auto_free char *remedy = xasprintf("cee verify %s shows more", language->id);
	if (run->verdict == VERDICT_OK && slice_is(buf_slice(&run->stdout_bytes), STARTER_OUTPUT))
		doctor_ok(doctor, "a %s program ran and printed what it should", language->id);
	else
		doctor_fault(doctor, remedy, "the %s job %s ended as %s, without its output: %s",
			     language->id, admission.id, verdict_name(run->verdict),
			     utf8_excerpt(buf_slice(&run->stderr_bytes)).text);
}

void doctor_check_job(struct doctor *doctor)
{
	struct error err;
	auto_store struct store *store = NULL;
	auto_announced_languages struct announced_languages offered = { 0 };
	if (store_open(doctor->settings, &store, &err) < 0 ||
	    store_get_languages(store, &offered, &err) < 0) {
		doctor_skip(doctor, "no job can run without Redis");
		return;
	}
	if (store_check_ready(store, &err) < 0) {
		doctor_fault(doctor,
			     "systemctl start cee-worker; journalctl -u cee-worker says more", "%s",
			     err.message);
		return;
	}
	auto_buf struct buf code = { 0 };
	const struct language *language = pick_language(doctor, &offered, &code);
	if (language)
		run_starter(doctor, store, language, buf_slice(&code));
	else
		doctor_warn(doctor,
			    "cee images build python; cee verify checks languages of your own",
			    "no worker offers a language that has a starter program");
}
