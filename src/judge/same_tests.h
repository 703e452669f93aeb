/* Tests that would be run and judged alike, as when a package links one into several groups. */
#pragma once

#include "job/spec.h"

/*
 * For each test, the lowest index among those with its input, answer, arguments, files, limits and
 * checker's arguments. The caller frees the array.
 */
size_t *same_tests_find(const struct job_spec *spec);
