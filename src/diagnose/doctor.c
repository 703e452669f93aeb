/* The order of `cee doctor`'s checks, and the first of them. It keeps the caller's privileges. */
#include "diagnose/doctor.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/process.h"
#include "config/settings_load.h"
#include "diagnose/doctor_checks.h"

static void check_settings(struct doctor *doctor)
{
	const struct settings *settings = doctor->settings;
	const char *path = settings->config_path;
	struct error err;
	struct account account;
	struct stat status;
	if (*path && stat(path, &status) == 0 && (status.st_mode & (S_IROTH | S_IWOTH))) {
		auto_free char *remedy = xasprintf("chmod o= %s", path);
		doctor_fault(doctor, remedy, "other users can open %s, which holds the keys", path);
	}
	if (process_account(settings->cee_user, &account, &err) < 0)
		doctor_fault(doctor, "set CEE_USER to an unprivileged account", "%s", err.message);
	if (settings->app_mode != MODE_WORKER && settings_check_listen(settings, &err) < 0)
		doctor_fault(doctor, "set API_KEYS, or unset LISTEN_ADDRESS", "%s", err.message);
	if (languages_load(settings, &doctor->languages, &err) < 0)
		doctor_fault(doctor, "correct that file, or unset LANGUAGES_CONFIG", "%s",
			     err.message);
	if (!doctor->faults)
		doctor_ok(doctor, "from %s; %zu languages", *path ? path : "the environment",
			  doctor->languages.count);
	if (geteuid() != 0)
		doctor_warn(doctor, "run it with sudo",
			    "without root, some checks may fail for lack of access");
}

static const struct {
	const char *name;
	/* The APP_MODE of the hosts that need this check; MODE_BOTH for every host. */
	enum app_mode tier;
	void (*run)(struct doctor *doctor);
} checks[] = {
	{ "settings", MODE_BOTH, check_settings },
	{ "cgroups", MODE_WORKER, doctor_check_cgroups },
	{ "docker", MODE_WORKER, doctor_check_docker },
	{ "images", MODE_WORKER, doctor_check_images },
	{ "redis", MODE_BOTH, doctor_check_redis },
	{ "postgres", MODE_BOTH, doctor_check_postgres },
	{ "blobs", MODE_BOTH, doctor_check_blobs },
	{ "callbacks", MODE_BOTH, doctor_check_callbacks },
	{ "sockets", MODE_API, doctor_check_sockets },
	{ "selinux", MODE_API, doctor_check_selinux },
	{ "nginx", MODE_API, doctor_check_nginx },
	{ "workers", MODE_BOTH, doctor_check_workers },
	{ "job", MODE_BOTH, doctor_check_job },
};

int doctor_run(const struct settings *settings)
{
	if (settings->log_level != LEVEL_DEBUG)
		log_set_level(LEVEL_ERROR);

	struct doctor doctor = { .settings = settings };
	enum app_mode mode = (enum app_mode)settings->app_mode;
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		doctor.check = checks[i].name;
		if (mode == MODE_BOTH || checks[i].tier == MODE_BOTH || checks[i].tier == mode)
			checks[i].run(&doctor);
		else
			doctor_skip(&doctor, "not on this host, by APP_MODE");
	}
	languages_free(&doctor.languages);

	if (doctor.faults)
		printf("\n%zu %s.\n", doctor.faults, doctor.faults == 1 ? "fault" : "faults");
	else
		puts("\nNo faults.");
	return doctor.faults ? 1 : 0;
}
