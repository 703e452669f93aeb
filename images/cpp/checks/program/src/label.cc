#include "label.hpp"

#include <cstdlib>

unsigned long characters(const char *line)
{
	return std::mbstowcs(nullptr, line, 0);
}
