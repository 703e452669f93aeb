#include "base/alloc.h"
#include "launcher/docker/container.h"
#include "launcher/docker/daemon.h"
#include "unit.h"

static cJSON *parse(const char *text)
{
	cJSON *json = NULL;
	assert_int_equal(json_parse(slice_of(text), &json, NULL), 0);
	return json;
}

/* 1 for gVisor, 0 for another runtime, or the error. */
static int runtime_kind(const char *version, const char *wanted)
{
	auto_free char *text = xasprintf(
		"{\"ServerVersion\":\"%s\",\"DefaultRuntime\":\"runc\",\"Runtimes\":{\"runc\":{},"
		"\"safe\":{\"path\":\"/bin/runsc\"},"
		"\"shim\":{\"runtimeType\":\"io.containerd.runsc.v1\"}}}",
		version);
	auto_json cJSON *info = parse(text);
	struct docker_runtime runtime;
	int rc = docker_find_runtime(info, wanted, &runtime, NULL);
	return rc < 0 ? rc : runtime.is_gvisor;
}

TEST(knows_gvisor_under_any_name)
{
	assert_int_equal(runtime_kind("26.1.5", ""), 0);
	assert_int_equal(runtime_kind("26.1.5", "safe"), 1);
	assert_int_equal(runtime_kind("26.1.5", "shim"), 1);
	assert_int_equal(runtime_kind("26.1.5", "runsc"), -ENOTSUP);
}

TEST(a_shim_needs_no_registration_since_docker_23)
{
	assert_int_equal(runtime_kind("23.0.0", "io.containerd.runsc.v1"), 1);
	assert_int_equal(runtime_kind("26.1.5+dfsg1", "io.containerd.runc.v2"), 0);
	assert_int_equal(runtime_kind("20.10.24", "io.containerd.runsc.v1"), -ENOTSUP);
}

TEST(refuses_a_snap)
{
	auto_json cJSON *snap =
		parse("{\"DockerRootDir\":\"/var/snap/docker/common/var-lib-docker\"}");
	auto_json cJSON *package = parse("{\"DockerRootDir\":\"/var/lib/docker\"}");
	assert_int_equal(docker_refuse_snap(snap, NULL), -ENOTSUP);
	assert_int_equal(docker_refuse_snap(package, NULL), 0);
}

TEST(the_cgroup_driver_is_remembered_while_the_daemon_is_away)
{
	char folder[] = "/tmp/cee-test-XXXXXX";
	assert_non_null(mkdtemp(folder));
	auto_free char *address = xasprintf("unix://%s/absent.sock", folder);
	const struct settings settings = { .docker_call_timeout_ms = 1000 };
	struct docker_host host = { .common.settings = &settings, .uses_systemd = true };
	assert_int_equal(docker_open(address, &host.docker, NULL), 0);
	int rc = docker_backend.check(&host.base, NULL);
	docker_close(host.docker);
	rmdir(folder);
	assert_int_equal(rc, -EHOSTDOWN);
	assert_true(host.uses_systemd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(knows_gvisor_under_any_name),
		cmocka_unit_test(a_shim_needs_no_registration_since_docker_23),
		cmocka_unit_test(refuses_a_snap),
		cmocka_unit_test(the_cgroup_driver_is_remembered_while_the_daemon_is_away),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
