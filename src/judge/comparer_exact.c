/* The mode `exact`: byte for byte. */
#include "judge/comparer_state.h"

static void exact_read(struct comparer *comparer, struct slice piece)
{
	if (!comparer->differs) {
		size_t same =
			comparer_common_len(comparer, comparer->expected_at, piece.data, piece.len);
		comparer->expected_at += same;
		comparer->marks.named[MARK_MISMATCH].offset = comparer->expected_at;
		comparer->differs = same < piece.len;
	}
	comparer->settled =
		comparer_fills_excerpt(comparer, comparer->marks.end.offset + piece.len);
}

bool comparer_finish_at_mismatch(struct comparer *comparer, struct difference *difference)
{
	if (!comparer->differs && comparer->expected_at == comparer->expected.len)
		return true;
	const struct marks *marks = &comparer->marks;
	comparer_describe(comparer, &marks->named[MARK_MISMATCH], marks->end.offset, difference);
	return false;
}

const struct matcher exact_matcher = { .read = exact_read, .finish = comparer_finish_at_mismatch };
