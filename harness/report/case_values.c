#include "report/case_values.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "task/input_sizes.h"

ElementState case_element_state(const OneCase *one_case, int buffer, size_t index)
{
    const Difference difference = slice_compare(one_case->solution, buffer, index,
                                                one_case->observation.outputs[buffer] + index, 1);
    return difference.unwritten ? ELEMENT_UNWRITTEN
           : difference.count   ? ELEMENT_WRONG
                                : ELEMENT_RIGHT;
}

size_t case_wrong_count(const OneCase *one_case, int buffer)
{
    return slice_compare(one_case->solution, buffer, 0, one_case->observation.outputs[buffer],
                         one_case->solution->lengths[buffer])
        .count;
}

/* With no more digits than it takes, so that a typed 0.1 is shown as 0.1. */
static char *format(const OneCase *one_case, int buffer, guint32 bits)
{
    const clg_type type = subject_buffer(&one_case->subject, buffer)->type;
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    for (int digits = 6; type == CLG_FLOAT && digits < 9; digits++) {
        g_autofree char *text = g_strdup_printf("%.*g", digits, value);
        if ((float)g_ascii_strtod(text, NULL) == value)
            return g_steal_pointer(&text);
    }
    return compare_format(type, bits);
}

char *case_expected_text(const OneCase *one_case, int buffer, size_t index)
{
    return format(one_case, buffer, ((const guint32 *)one_case->solution->buffers[buffer])[index]);
}

char *case_actual_text(const OneCase *one_case, int buffer, size_t index)
{
    return case_element_state(one_case, buffer, index) == ELEMENT_UNWRITTEN
               ? NULL
               : format(one_case, buffer, one_case->observation.outputs[buffer][index]);
}

size_t case_row_length(const OneCase *one_case, int buffer)
{
    const int size = input_sizes_of_row(one_case->subject.reference->task, buffer);
    return size < 0 ? 0 : one_case->subject.problem->shape.size[size];
}

/* JSON has no numbers for infinities and NaNs, so they stay text. */
static cJSON *list_values(const OneCase *one_case, int buffer,
                          char *(*text_of)(const OneCase *, int, size_t))
{
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < MIN(one_case->solution->lengths[buffer], CASE_MAX_LISTED); i++) {
        g_autofree char *text = text_of(one_case, buffer, i);
        const double value = text ? g_ascii_strtod(text, NULL) : 0;
        cJSON_AddItemToArray(list, !text             ? cJSON_CreateNull()
                                   : isfinite(value) ? cJSON_CreateNumber(value)
                                                     : cJSON_CreateString(text));
    }
    return list;
}

static void add_output(cJSON *json, const OneCase *one_case, int buffer)
{
    json_set(json, "expected", list_values(one_case, buffer, case_expected_text));
    json_set(json, "actual", list_values(one_case, buffer, case_actual_text));
    json_set_number(json, "wrong_count", case_wrong_count(one_case, buffer));
    cJSON *wrong = json_set(json, "wrong", cJSON_CreateArray());
    for (size_t i = 0, listed = 0;
         i < one_case->solution->lengths[buffer] && listed < CASE_MAX_LISTED; i++)
        if (case_element_state(one_case, buffer, i) != ELEMENT_RIGHT)
            listed += cJSON_AddItemToArray(wrong, cJSON_CreateNumber(i));
}

void case_add_values(cJSON *result, const OneCase *one_case)
{
    const Subject *subject = &one_case->subject;
    GBytes *printed = one_case->observation.printed;
    g_autofree char *text = printed ? text_from_bytes(printed) : NULL;
    json_set_string(result, "shape", subject->problem->text);
    json_set_string(result, "printed", text ?: "");
    cJSON *inputs = json_set(result, "inputs", cJSON_CreateArray());
    cJSON *outputs = json_set(result, "outputs", cJSON_CreateArray());
    FOR_BUFFERS (b, subject) {
        const bool is_input = subject_is_input(subject, b);
        if (!is_input && !one_case->observation.outputs[b])
            continue;
        cJSON *json = json_append_object(is_input ? inputs : outputs);
        json_set_string(json, "name", subject_buffer(subject, b)->name);
        json_set_number(json, "length", subject->problem->lengths[b]);
        const size_t row_length = case_row_length(one_case, b);
        json_set_number(json, "row_length", row_length ? (double)row_length : NAN);
        if (is_input)
            json_set(json, "values", list_values(one_case, b, case_expected_text));
        else
            add_output(json, one_case, b);
    }
}
