#include "base/strv.h"

#include <string.h>

#include "base/alloc.h"
#include "base/buf.h"

void strv_free(struct strv *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct strv){ 0 };
}

void strv_push(struct strv *list, char *text)
{
	list->items = xreallocarray(list->items, list->count + 2, sizeof(*list->items));
	list->items[list->count++] = text;
	list->items[list->count] = NULL;
}

void strv_add(struct strv *list, const char *text)
{
	strv_push(list, xstrdup(text));
}

void strv_add_slice(struct strv *list, struct slice text)
{
	strv_push(list, slice_dup(text));
}

void strv_add_all(struct strv *list, const struct strv *more)
{
	for (size_t i = 0; more && i < more->count; i++)
		strv_add(list, more->items[i]);
}

void strv_split(struct strv *list, struct slice text, char separator)
{
	for (struct slice piece; slice_split(&text, separator, &piece);) {
		piece = slice_trim(piece);
		if (piece.len)
			strv_add_slice(list, piece);
	}
}

int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strv_sort(struct strv *list)
{
	if (list->count > 1)
		qsort((void *)list->items, list->count, sizeof(*list->items), compare_strings);
}

void strv_sort_unique(struct strv *list)
{
	strv_sort(list);
	size_t kept = 0;
	for (size_t i = 0; i < list->count; i++) {
		char *item = TAKE_PTR(list->items[i]);
		if (kept && strcmp(item, list->items[kept - 1]) == 0)
			free(item);
		else
			list->items[kept++] = item;
	}
	list->count = kept;
}

size_t strv_find_sorted(const struct strv *list, const char *text)
{
	if (!list->count)
		return 0;
	char **found = bsearch(&text, list->items, list->count, sizeof(text), compare_strings);
	return found ? (size_t)(found - list->items) : list->count;
}

bool strv_contains(const struct strv *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->items[i], text) == 0)
			return true;
	return false;
}

char *strv_join(const struct strv *list, const char *separator)
{
	struct buf joined = { 0 };
	for (size_t i = 0; i < list->count; i++)
		buf_printf(&joined, "%s%s", i ? separator : "", list->items[i]);
	return buf_take(&joined);
}
