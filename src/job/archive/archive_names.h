/* From the names in archives, as each system writes them, to paths in the work folder. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Adds a zip's name in UTF-8 and with slashes. One that is not UTF-8 is read as CP437. */
void archive_name_from_zip(struct buf *out, struct slice name);

/*
 * Adds the name as relative_path_clean() does. Adds nothing for an entry that is to be left out:
 * the work folder itself, and macOS's metadata.
 */
int archive_name_clean(struct slice name, bool is_folder, struct buf *out, struct error *err);
