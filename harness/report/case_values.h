/* case_values.h: the arrays of one case, element by element, for its views. */
#pragma once

#include "grade/one_case.h"

enum {
    CASE_MAX_LISTED = 10000, /* Elements of a buffer, in JSON. */
};

typedef enum {
    ELEMENT_RIGHT,
    ELEMENT_WRONG,
    ELEMENT_UNWRITTEN,
} ElementState;

/* These two are for an output of a run that ended. */
ElementState case_element_state(const OneCase *one_case, int buffer, size_t index);
size_t case_wrong_count(const OneCase *one_case, int buffer);

/* An input's value, or an output's expected one. */
char *case_expected_text(const OneCase *one_case, int buffer, size_t index);

/* NULL for an element that was never written. */
char *case_actual_text(const OneCase *one_case, int buffer, size_t index);

/* Zero when the buffer is not a matrix. */
size_t case_row_length(const OneCase *one_case, int buffer);

/* Gives a result its shape, printed, inputs and outputs: see docs/debugging.md. */
void case_add_values(cJSON *result, const OneCase *one_case);
