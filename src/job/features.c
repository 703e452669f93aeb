#include "job/features.h"

static const char *const supported[] = { FEATURE_SPEC };

void features_supported(struct strv *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(supported); i++)
		strv_add(out, supported[i]);
}
