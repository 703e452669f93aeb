/* One line on a terminal's stderr that says how far long work has come. Safe among threads. */
#pragma once

#include "base/cleanup.h"

/* Replaces the line. Does nothing unless stderr is a terminal. */
void progress_show(const char *text);
void progress_clear(void);
/* As run_report_note(), but first clears the line. */
void progress_note(const char *format, ...) PRINTF_LIKE(1, 2);
