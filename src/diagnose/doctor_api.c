/* The doctor's checks of the way to the API: nginx, the sockets and their SELinux labels. */
#include <curl/curl.h>
#include <grp.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/alloc.h"
#include "base/folder.h"
#include "base/io.h"
#include "diagnose/doctor_checks.h"
#include "host/nginx_dump.h"
#include "host/nginx_site.h"

#define HTTP_TIMEOUT_MS 15000L
#define SELINUX_ENFORCE "/sys/fs/selinux/enforce"

static const char *const socket_names[] = { "request.sock", "stream.sock" };

/* Whether `cee serve`, with its own nginx, runs this instance. */
static bool is_run_by_serve(const struct settings *settings)
{
	auto_free char *path = xasprintf("%s/serve.pid", settings->cee_state_dir);
	struct stat status;
	return lstat(path, &status) == 0;
}

/* The name of the group that the system's nginx runs in, or "" if it does not say. */
static char *system_nginx_group(const struct settings *settings)
{
	const struct nginx_site site = { settings, NGINX_SYSTEM_DIR };
	auto_buf struct buf dump = { 0 };
	bool known = !is_run_by_serve(settings) && nginx_site_test(&site, &dump, NULL) == 0;
	return slice_dup(known ? nginx_worker_group(buf_slice(&dump)) : SLICE(""));
}

/* nginx's workers are also in the other groups of their user, who mostly has the group's name. */
static bool is_open_to(const struct stat *socket, const char *name)
{
	const struct group *owner = getgrgid(socket->st_gid);
	bool is_member = owner && strcmp(owner->gr_name, name) == 0;
	for (char **member = owner ? owner->gr_mem : NULL; member && *member; member++)
		is_member |= strcmp(*member, name) == 0;
	return is_member && (socket->st_mode & S_IWGRP);
}

static void report_closed_socket(struct doctor *doctor, const char *path, const char *group)
{
	auto_free char *remedy = xasprintf(
		"dpkg-reconfigure cee-api; or set SocketGroup=%s with `systemctl edit` for "
		"cee-request.socket and cee-stream.socket, and restart them; without systemd, set "
		"API_SOCKET_GROUP=%s",
		group, group);
	doctor_fault(doctor, remedy, "nginx runs in the group %s, which cannot use %s", group,
		     path);
}

static void check_socket(struct doctor *doctor, const char *path, const char *nginx_group)
{
	struct error err;
	struct stat status;
	auto_close int fd = folder_connect(path, &err);
	if (fd < 0)
		doctor_fault(
			doctor,
			"systemctl start cee-api, or start cee serve; on a host without the API, "
			"set APP_MODE=worker",
			"%s", err.message);
	else if (lstat(path, &status) < 0 || (status.st_mode & S_IWOTH))
		doctor_fault(doctor, "give it the mode 0660, and nginx's group",
			     "any user can connect to %s, past nginx's limits", path);
	else if (*nginx_group && !is_open_to(&status, nginx_group))
		report_closed_socket(doctor, path, nginx_group);
}

void doctor_check_sockets(struct doctor *doctor)
{
	size_t faults = doctor->faults;
	auto_free char *nginx_group = system_nginx_group(doctor->settings);
	for (size_t i = 0; i < ARRAY_SIZE(socket_names); i++) {
		auto_free char *path =
			xasprintf("%s/%s", doctor->settings->cee_run_dir, socket_names[i]);
		check_socket(doctor, path, nginx_group);
	}
	if (doctor->faults == faults)
		doctor_ok(doctor, "the API listens in %s, closed to other users",
			  doctor->settings->cee_run_dir);
}

void doctor_check_selinux(struct doctor *doctor)
{
	auto_buf struct buf enforce = { 0 };
	if (io_read_file(SELINUX_ENFORCE, 16, &enforce, NULL) < 0 || *buf_text(&enforce) != '1') {
		doctor_skip(doctor, "SELinux is not enforcing");
		return;
	}
	const char *dir = doctor->settings->cee_run_dir;
	auto_free char *remedy = xasprintf(
		"semanage fcontext -a -t httpd_var_run_t '%s(/.*)?' && restorecon -R %s", dir, dir);
	for (size_t i = 0; i < ARRAY_SIZE(socket_names); i++) {
		auto_free char *path = xasprintf("%s/%s", dir, socket_names[i]);
		char label[256] = "";
		if (lgetxattr(path, "security.selinux", label, sizeof(label) - 1) > 0 &&
		    strstr(label, ":httpd_var_run_t:"))
			doctor_ok(doctor, "%s is %s", path, label);
		else
			doctor_fault(doctor, remedy,
				     "%s has the label \"%s\", which nginx cannot use", path,
				     label);
	}
}

static size_t keep_answer(char *data, size_t size, size_t count, void *answer)
{
	buf_add_capped(answer, (struct slice){ data, size * count }, KIB);
	return size * count;
}

static char *health_url(const struct settings *settings)
{
	const char *address = settings->listen_address;
	if (strcmp(address, "0.0.0.0") == 0 || strcmp(address, "::") == 0)
		address = "127.0.0.1";
	bool v6 = strchr(address, ':');
	return xasprintf("http://%s%s%s:%d/health", v6 ? "[" : "", address, v6 ? "]" : "",
			 (int)settings->port);
}

static void check_health(struct doctor *doctor)
{
	auto_free char *url = health_url(doctor->settings);
	auto_buf struct buf answer = { 0 };
	CURL *curl = curl_easy_init();
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_PROXY, "");
	curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, HTTP_TIMEOUT_MS);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_answer);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &answer);
	CURLcode code = curl_easy_perform(curl);
	long status = 0;
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_cleanup(curl);

	if (code != CURLE_OK)
		doctor_fault(doctor, "systemctl restart nginx, or start cee serve", "%s: %s", url,
			     curl_easy_strerror(code));
	else if (status == 502)
		doctor_fault(doctor, "mend the sockets; under SELinux, see `ausearch -c nginx`",
			     "nginx cannot reach the API");
	else if (status != 200 || !slice_is(slice_trim(buf_slice(&answer)), "OK"))
		doctor_fault(doctor, "choose another PORT, then run cee nginx install",
			     "%s answers %ld, and not as cee does", url, status);
	else
		doctor_ok(doctor, "%s answers", url);
}

void doctor_check_nginx(struct doctor *doctor)
{
	if (is_run_by_serve(doctor->settings)) {
		check_health(doctor);
		return;
	}
	const struct nginx_site site = { doctor->settings, NGINX_SYSTEM_DIR };
	enum site_state server = nginx_site_state(&site, NGINX_SITE);
	enum site_state snippet = nginx_site_state(&site, NGINX_SNIPPET);
	struct error err;
	if (server == SITE_ABSENT && snippet == SITE_ABSENT)
		doctor_fault(doctor, "cee nginx install, or start cee serve",
			     "nginx has neither cee's site nor its snippet");
	else if (nginx_site_test(&site, NULL, &err) < 0)
		doctor_fault(doctor, "correct it until nginx -t passes", "%s", err.message);
	else if (server == SITE_STALE || snippet == SITE_STALE)
		doctor_fault(doctor, "cee nginx refresh",
			     "nginx's configuration is from other settings");
	else if (server == SITE_ABSENT)
		doctor_ok(doctor, "the snippet is installed, and nginx accepts its configuration");
	else
		check_health(doctor);
}
