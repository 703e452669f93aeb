/*
 * The files that are mounted into a container under runc. Whoever can open a file can lock it, so
 * each container gets copies, in a folder of its own under DOCKER_FILES_DIR. A mount keeps its file
 * alive, so the folder is needed only until the container has started.
 */
#pragma once

#include "launcher/docker/container_config.h"

/* Docker mounts the files by their paths, so this fails if CEE_USER could redirect those. */
int docker_own_files_check(const struct settings *settings, struct error *err);

/* Sets `folder`, to be given to docker_own_files_remove(). Leaves nothing behind when it fails. */
int docker_own_files_make(const struct docker_template *common, struct slice passwd, char **folder,
			  struct error *err);
/* Adds a socket to the folder, and returns its listening descriptor: see direct_socket.h. */
int docker_own_files_listen(const char *folder, struct error *err);
/* Also frees the path, which may be NULL. */
void docker_own_files_remove(char **folder);
#define auto_own_files CLEANUP(docker_own_files_remove)

/* Removes the folders that dead launchers of this instance left. */
void docker_own_files_sweep(const struct docker_template *common);
