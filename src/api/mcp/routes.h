/* The Model Context Protocol over streamable HTTP, with no sessions and no streams. */
#pragma once

#include "http/front_end.h"

extern const struct front_end mcp_front_end;
