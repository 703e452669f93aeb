/* The upload of a blob whose length is not announced. */
#pragma once

#include "config/settings.h"

/* Where such a body lies until it has ended. The caller frees the path. */
char *blob_spool_folder(const struct settings *settings);
