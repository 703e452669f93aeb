/* Bringing a package's files to the server as blobs. */
#pragma once

#include "client/problem/server.h"
#include "package/package.h"

struct upload_counts {
	/* The distinct blobs; and of those, the ones that the server lacked. */
	size_t blobs;
	size_t sent;
	uint64_t sent_bytes;
};

/* Reads the package, prints its warnings, and uploads each file that the server lacks, once. */
int upload_package(struct server *server, const char *path, struct package *package,
		   struct upload_counts *counts, struct error *err);
