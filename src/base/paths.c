#include "base/paths.h"

#include <libgen.h>
#include <string.h>

#include "base/alloc.h"

#define SOURCE_LINK ".source-tree"

char *paths_self(void)
{
	char *path = realpath("/proc/self/exe", NULL);
	return path ? path : xstrdup(CEE_BINDIR "/cee");
}

/*
 * make leaves a link to the source tree beside the program that it builds, so that an installed
 * program holds no path of the build host. Returns that folder, or NULL once installed.
 */
static char *build_dir(void)
{
	auto_free char *self = paths_self();
	const char *folder = dirname(self);
	auto_free char *link = xasprintf("%s/" SOURCE_LINK, folder);
	return access(link, F_OK) == 0 ? xstrdup(folder) : NULL;
}

char *paths_data(const char *name)
{
	auto_free char *build = build_dir();
	if (!build)
		return xasprintf(CEE_DATADIR "/%s", name);
	auto_free char *link = xasprintf("%s/" SOURCE_LINK, build);
	auto_free char *source = realpath(link, NULL);
	return xasprintf("%s/%s", source ? source : link, name);
}

char *paths_helper(const char *name)
{
	auto_free char *build = build_dir();
	return xasprintf("%s/%s", build ? build : CEE_LIBEXECDIR, name);
}

char *paths_config(void)
{
	auto_free char *build = build_dir();
	return build ? NULL : xstrdup(CEE_SYSCONFDIR "/cee/cee.conf");
}
