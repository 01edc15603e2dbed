/* support.h: what the cmocka tests share. They run from the top of the checkout. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

#include "base/json.h"

#define TEST(name) static void name(void **state G_GNUC_UNUSED)

#define assert_contains(text, part) support_assert_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) support_assert_contains(text, part, false, __FILE__, __LINE__)
void support_assert_contains(const char *text, const char *part, bool wanted, const char *file,
                             int line);

/* `g_autoptr(Folder) folder = folder_new();` is a temporary folder's path; it removes itself. */
typedef char Folder;
Folder *folder_new(void);
void folder_free(Folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Folder, folder_free)

/* Writes folder/name, creating its folders. */
void folder_put(const char *folder, const char *name, const char *text);

typedef struct {
    int status; /* The exit status, or 128 + the signal. */
    char *out, *err;
    cJSON *json; /* NULL when out is not JSON. */
} Run;

/* Runs a bash script in folder (NULL for the checkout), where $CLGRADE is the program under test
 * and $CHECKOUT the top of the checkout. */
Run *run_shell(const char *folder, const char *format, ...) G_GNUC_PRINTF(2, 3);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* Fails, showing all of the output, unless the run printed a result with that verdict. */
void assert_verdict(const Run *run, const char *verdict);

/* The result's first comment with that rule, or NULL. */
const cJSON *comment_with_rule(const cJSON *result, const char *rule);
