/* Reading a package's files. Threads may read at once, each its own file. */
#pragma once

#include "package/package.h"

struct content_reader {
	const struct tree *tree;
	const struct node *file;
	uint64_t position;
	int fd;
};

/* Close it whatever the outcome. Fails if the file is not the one that the tree has listed. */
int content_open(struct content_reader *reader, const struct tree *tree, const struct node *file,
		 struct error *err);
/* The number of bytes read, 0 at the end, or a negative errno. */
ssize_t content_read(struct content_reader *reader, char *out, size_t count, struct error *err);
void content_close(struct content_reader *reader);

int content_load(const struct tree *tree, const struct node *file, size_t max_bytes,
		 struct buf *out, struct error *err);
/* As content_load(), with each {{name}} of problem.yaml's `constants` replaced. */
int content_load_with_constants(const struct package *package, const struct node *file,
				size_t max_bytes, struct buf *out, struct error *err);

/* Sets the file's digest and quirks, in one pass with little memory. */
int content_scan(const struct tree *tree, struct node *file, struct error *err);
/* After every file was scanned: one warning for each quirk that the tests have. */
void content_warn_of_quirks(struct package *package);
