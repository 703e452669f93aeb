/* `cee verify --containment`: tests the sandbox's guards from inside it. */
#pragma once

#include "diagnose/verifier.h"

/*
 * Prints what holds, and returns the exit status. The probes run in the image of `wanted`, or if
 * that is NULL in the first image that has python3.
 */
int verify_containment(struct verifier *verifier, const struct language *wanted);
