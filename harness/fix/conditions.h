/* conditions.h: guesses the condition under which a subscript lies within its array. A subscript is
 * given by the token of its array's name. */
#pragma once

#include "fix/editor.h"

enum {
    MAX_CONDITIONS = 4,
};

/* That each lesser is below its bound; or, for the start of an array, at least its bound. */
typedef struct {
    Span lesser[2];
    const char *bound[2];
    int count;
    bool is_for_start;
} Condition;

/* The likeliest first. Parts that the source already tests on the way there are left out. */
typedef struct {
    Condition items[MAX_CONDITIONS];
    int count;
} Conditions;

/* From the function's parameters, as an index into a vector or a matrix. The index may also be
 * added to the array's name. */
Conditions conditions_for_buffer(Editor *editor, int subscript);

/* From the array's declaration. */
Conditions conditions_for_array(Editor *editor, int subscript);

/* For an index that is a difference. */
Conditions conditions_for_start(Editor *editor, int subscript);

/* Source text that tests whether the condition holds, or whether it does not. */
const char *condition_text(Editor *editor, const Condition *condition, bool holds);

/* The opposite of a condition in the source. */
const char *condition_negated(Editor *editor, Span condition);
