#include "supervisor/gvisor.h"

#include <string.h>

#include "base/io.h"

bool under_gvisor(void)
{
	static int known = -1;
	if (known < 0) {
		/* Linux has had this field since 4.5. */
		auto_buf struct buf status = { 0 };
		known = io_read_file("/proc/self/status", MIB, &status, NULL) == 0 &&
			!strstr(buf_text(&status), "\nRssAnon:");
	}
	return known;
}
