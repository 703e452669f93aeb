/* What a program can set on a mount point or a device, which no emptying removes. */
#pragma once

/*
 * Removes a folder's extended attributes, ACLs, flags and write hint. Its times become the present.
 * 0 or a negative errno.
 */
int attributes_reset_folder(const char *path);

/* Sets the times to the present, if a program could have changed them. */
void attributes_reset_times(const char *path);
