/* The settings file, and the values in it. */
#include <assert.h>

#include "config/envfile.h"
#include "config/settings_load.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_strv struct strv file = { 0 };
	CLEANUP(settings_free) struct settings settings = { 0 };
	struct error err;
	if (envfile_parse((struct slice){ (const char *)data, size }, &file, &err) == 0 &&
	    settings_apply(&settings, &file, &err) == 0)
		assert(settings.port > 0 && settings.port <= 65535 && settings.max_workers > 0);
	return 0;
}
