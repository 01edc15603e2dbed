#include "task/form.h"

#include <math.h>

#include "base/error.h"
#include "base/file.h"
#include "submission/unit.h"

static const struct {
    const char *name;
    double least, most;
} elements[] = {
    [CLG_FLOAT] = {"float", -1e15, 1e15},
    [CLG_UINT] = {"uint", 0, G_MAXUINT32},
    [CLG_INT] = {"int", G_MININT32, G_MAXINT32},
};

static bool check_range(const Form *form, clg_type type, GError **error)
{
    if (!form->has_range)
        return true;
    if (form->low < elements[type].least || form->high > elements[type].most)
        return error_set(error, ERROR_USAGE, "a \"range\" of %s must lie between %.10g and %.10g",
                         elements[type].name, elements[type].least, elements[type].most);
    if (type != CLG_FLOAT)
        return (form->low == floor(form->low) && form->high == floor(form->high)) ||
               error_set(error, ERROR_USAGE, "a \"range\" of %s must hold whole numbers",
                         elements[type].name);
    return ((float)form->low < (float)form->high && form->high - form->low >= 1e-15) ||
           error_set(error, ERROR_USAGE, "the \"range\" is too narrow for floats");
}

bool form_read(Form *form, const cJSON *json, GError **error)
{
    const cJSON *range = json_get(json, "range");
    if (range) {
        form->has_range = true;
        form->low = cJSON_GetNumberValue(cJSON_GetArrayItem(range, 0));
        form->high = cJSON_GetNumberValue(cJSON_GetArrayItem(range, 1));
        /* With one value only, the answer would be known without reading the inputs. */
        if (cJSON_GetArraySize(range) != 2 || !isfinite(form->low) || !isfinite(form->high) ||
            form->low >= form->high)
            return error_set(error, ERROR_USAGE,
                             "\"range\" must be two numbers, the first below the second, such as "
                             "[0, 1000]");
    }
    for (size_t type = 0; type < G_N_ELEMENTS(elements); type++)
        if (json_string_is(json, "element", elements[type].name)) {
            form->element = elements[type].name;
            return check_range(form, type, error);
        }
    return !json_get(json, "element") ||
           error_set(error, ERROR_USAGE, "\"element\" must be \"uint\", \"int\" or \"float\"");
}

static char *number_option(const char *name, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup_printf("-D%s=(%s)", name, g_ascii_formatd(text, sizeof text, "%.17e", value));
}

GStrv form_options(const Form *form)
{
    GStrv options = g_new0(char *, 4), next = options;
    if (form->element) {
        g_autofree char *type = g_ascii_strup(form->element, -1);
        *next++ = g_strconcat("-DCLG_FORM_TYPE=CLG_", type, NULL);
    }
    if (form->has_range) {
        *next++ = number_option("CLG_FORM_LOW", form->low);
        *next = number_option("CLG_FORM_HIGH", form->high);
    }
    return options;
}

bool form_suits(const Form *form, const clg_task *task, GError **error)
{
    if (!task->has_forms && (form->element || form->has_range))
        return error_set(error, ERROR_USAGE,
                         "this task's reference takes no \"%s\"; those of sum, prefix-sum, sort "
                         "and spmv do",
                         form->element ? "element" : "range");
    const clg_task_buffer *output = task->buffers;
    while (output->role != CLG_OUTPUT)
        output++;
    return check_range(form, output->type, error);
}

bool form_suits_tuned(const Form *form, const char *path)
{
    if (!form->element)
        return true;
    g_autoptr(GBytes) bytes = file_read(path, SOURCE_MAX_BYTES, NULL);
    g_autofree char *pattern = g_strdup_printf("^// Elements:.*\\b%s\\b", form->element);
    return bytes && g_regex_match_simple(pattern, g_bytes_get_data(bytes, NULL),
                                         G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}
