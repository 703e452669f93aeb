/* What a Java source says of its own file's name. */
#pragma once

#include "base/slice.h"

/* A file's name, with ".class" and a nested class's name, must still fit in 255 bytes. */
#define JAVA_MAX_CLASS_BYTES 200

/*
 * The name of the first top-level class, interface, enum or record that is public: a part of
 * `source`, which is fit for a file's name. It may hold a $. Empty if there is none.
 */
struct slice java_public_class(struct slice source);
