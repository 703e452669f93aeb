/* One line on a terminal's stderr that says how far long work has come. Safe among threads. */
#pragma once

/* Replaces the line. Does nothing unless stderr is a terminal. */
void progress_show(const char *text);
/* Hold stderr's lock from before this until the text that takes the line's place is written. */
void progress_clear(void);
