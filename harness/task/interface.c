#include "task/interface.h"

#include <string.h>

#include "base/file.h"
#include "base/list.h"
#include "submission/copy_name.h"

GArray *interface_kernels(const Task *task)
{
    g_autoptr(GBytes) plain =
        file_read(file_join(task->reference_folder, "plain.cl"), SOURCE_MAX_BYTES, NULL);
    GArray *kernels = kernels_new();
    if (!plain)
        return kernels;
    g_autoptr(GString) text = g_string_new(g_bytes_get_data(plain, NULL));
    /* The scan expands no macros, and must tell floats from integers. */
    const bool is_float = task->form.element ? g_str_equal(task->form.element, "float")
                                             : !!strstr(text->str, "#define CLG_ELEMENT float");
    g_string_replace(text, "CLG_ELEMENT *", is_float ? "float *" : "uint *", 0);
    kernels_scan(kernels, text->str, text->len);
    return kernels;
}

static Fit compare_heads(const KernelHead *wanted, const KernelHead *found)
{
    if (!g_str_equal(wanted->name, found->name))
        return FIT_OTHER_NAME;
    if (found->parameters == 0)
        return FIT_NO_ARGUMENTS;
    return found->parameters == wanted->parameters && found->arrays == wanted->arrays &&
                   found->real_arrays + wanted->integer_arrays <= wanted->arrays &&
                   found->integer_arrays + wanted->real_arrays <= wanted->arrays
               ? FIT_YES
               : FIT_OTHER_ARGUMENTS;
}

static bool needs_options(const GPtrArray *units)
{
    FOR_EACH (const Unit, unit, units)
        if (kernels_need_options(unit->text->str, unit->text->len))
            return true;
    return false;
}

Fit interface_fit(const Task *task, const Submission *submission)
{
    if (submission->launch || submission->project)
        return FIT_YES;
    g_autoptr(GArray) found = kernels_of_units(submission->units);
    if (found->len == 0)
        return FIT_NOTHING;
    g_autoptr(GArray) wanted = interface_kernels(task);
    Fit fit = wanted->len ? FIT_OTHER_NAME : FIT_YES;
    FOR_VALUES (const KernelHead, wanted_head, wanted)
        FOR_VALUES (const KernelHead, found_head, found) {
            const Fit one = compare_heads(wanted_head, found_head);
            if (one == FIT_OTHER_ARGUMENTS)
                return one;
            if (one != FIT_OTHER_NAME)
                fit = one;
        }
    return fit == FIT_YES && needs_options(submission->units) ? FIT_NEEDS_OPTIONS : fit;
}

/* Loaded once, for the life of the process. */
static const GPtrArray *built_in_tasks(void)
{
    static GPtrArray *tasks;
    if (g_once_init_enter(&tasks)) {
        g_autoptr(GPtrArray) names = task_list();
        GPtrArray *loaded = g_ptr_array_new();
        FOR_EACH (const char, name, names) {
            Task *task = task_load(name, NULL);
            if (task)
                g_ptr_array_add(loaded, task);
        }
        g_once_init_leave(&tasks, loaded);
    }
    return tasks;
}

static bool is_named_for(const Task *task, const char *path, const GArray *kernels)
{
    for (char **known = task->paths; *known; known++)
        if (copy_name_is_kernels(path, *known))
            return true;
    g_autoptr(GArray) wanted = interface_kernels(task);
    return kernels_share_a_name(wanted, kernels);
}

bool interface_is_another_tasks(const Task *task, const Submission *submission)
{
    if (submission->units->len == 0)
        return false;
    const char *path = ((const Unit *)submission->units->pdata[0])->file->path;
    g_autoptr(GArray) kernels = kernels_of_units(submission->units);
    g_autoptr(GArray) own = interface_kernels(task);
    FOR_EACH (const Task, other, built_in_tasks())
        if (is_named_for(other, path, kernels) && !is_named_for(other, task->paths[0], own))
            return true;
    return false;
}
