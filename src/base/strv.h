/* An owned list of strings. `{ 0 }` is empty; otherwise `items` ends with NULL, as argv does. */
#pragma once

#include "base/cleanup.h"
#include "base/slice.h"

struct strv {
	char **items;
	size_t count;
};

void strv_free(struct strv *list);
#define auto_strv CLEANUP(strv_free)

void strv_add(struct strv *list, const char *text);
void strv_add_slice(struct strv *list, struct slice text);
/* `more` may be NULL. */
void strv_add_all(struct strv *list, const struct strv *more);
/* Takes ownership of `text`. */
void strv_push(struct strv *list, char *text);
/* Cuts `text` at each separator, and adds each piece that is not blank, trimmed. */
void strv_split(struct strv *list, struct slice text, char separator);
/* Orders the strings by their bytes, as strcmp() does. */
void strv_sort(struct strv *list);
/* The same, and drops each repeat. */
void strv_sort_unique(struct strv *list);
/* The index of a string in a sorted list, or the count if it is not there. */
size_t strv_find_sorted(const struct strv *list, const char *text);
bool strv_contains(const struct strv *list, const char *text);
/* The caller frees the result. */
char *strv_join(const struct strv *list, const char *separator);

/* strcmp() for qsort() on any array of strings. */
int compare_strings(const void *a, const void *b);
