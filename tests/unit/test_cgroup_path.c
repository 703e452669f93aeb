#include <errno.h>

#include "base/cleanup.h"
#include "launcher/cgroup/cgroup_path.h"
#include "unit.h"

static const char hybrid_groups[] = "8:pids:/\n"
				    "4:memory:/system.slice/a:b.service\n"
				    "3:cpuset:/wrong\n"
				    "1:cpu,cpuacct:/docker/abc\n"
				    "0::/init.scope\n";
static const char hybrid_mounts[] =
	"25 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
	"31 25 0:27 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
	"32 25 0:28 / /cg/cpu,cpuacct rw shared:9 master:2 - cgroup cgroup rw,cpu,cpuacct\n"
	"33 25 0:29 / /cg/memory rw - cgroup cgroup rw,memory\n"
	"34 25 0:30 / /cg/pids rw - cgroup cgroup rw,pids\n"
	"35 25 0:31 / /cg/unified rw - cgroup2 cgroup2 rw\n";

static void expect(const char *groups, const char *mounts, const char *controller, const char *path)
{
	struct cgroup_path found;
	int rc = cgroup_path_find(groups, mounts, controller, &found);
	assert_int_equal(rc, path ? 0 : -ENOENT);
	if (path)
		assert_string_equal(found.group, path);
}

TEST(each_controller_has_its_own_hierarchy)
{
	expect(hybrid_groups, hybrid_mounts, "memory", "/cg/memory/system.slice/a:b.service");
	expect(hybrid_groups, hybrid_mounts, "cpu", "/cg/cpu,cpuacct/docker/abc");
	expect(hybrid_groups, hybrid_mounts, "cpuacct", "/cg/cpu,cpuacct/docker/abc");
	expect(hybrid_groups, hybrid_mounts, "pids", "/cg/pids");
	expect(hybrid_groups, hybrid_mounts, "", "/cg/unified/init.scope");
	expect(hybrid_groups, hybrid_mounts, "blkio", NULL);
}

TEST(a_mount_may_show_only_a_subtree)
{
	const char *mounts = "35 25 0:31 /docker/abc /cg rw - cgroup2 cgroup2 rw\n";
	expect("0::/docker/abc\n", mounts, "", "/cg");
	expect("0::/docker/abc/job\n", mounts, "", "/cg/job");
	expect("0::/docker/abcdef\n", mounts, "", NULL);
	expect("0::/docker\n", mounts, "", NULL);
}

TEST(a_group_outside_the_namespace_is_not_found)
{
	expect("0::/../../other\n", "35 25 0:31 / /cg rw - cgroup2 cgroup2 rw\n", "", NULL);
}

TEST(cut_texts_are_not_found)
{
	expect("", hybrid_mounts, "", NULL);
	expect("0:", hybrid_mounts, "", NULL);
	expect("0::/\n", "", "", NULL);
	expect("0::/\n", " - cgroup2", "", NULL);
	expect("4:memory:/\n", "33 25 0:29 / /cg rw - cgroup", "memory", NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_controller_has_its_own_hierarchy),
		cmocka_unit_test(a_mount_may_show_only_a_subtree),
		cmocka_unit_test(a_group_outside_the_namespace_is_not_found),
		cmocka_unit_test(cut_texts_are_not_found),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
