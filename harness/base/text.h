/* text.h: keeps untrusted text as text. Returned strings are valid UTF-8 and the caller's. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* In a function like printf, the text that its arguments make. */
#define TEXT_FROM_ARGUMENTS(format)                                                                \
    ({                                                                                             \
        va_list arguments_;                                                                        \
        va_start(arguments_, format);                                                              \
        char *text_ = g_strdup_vprintf(format, arguments_);                                        \
        va_end(arguments_);                                                                        \
        text_;                                                                                     \
    })

/* Replaces invalid bytes. */
char *text_from_bytes(GBytes *bytes);

/* Replaces invalid bytes, and control and direction-changing characters but newline and tab. */
char *text_printable(const char *text);

/* Printable text that a CI log cannot read as a workflow command either. */
char *text_for_terminal(const char *text);

/* At most max_bytes of text, cut between characters and ended with an ellipsis when cut. */
char *text_shorten(const char *text, size_t max_bytes);

/* One line of Markdown prose that shows the text as it is. Words that GitHub would turn into
 * markup, links or mentions become code spans; `spans` already in the text are kept. */
char *text_markdown(const char *text);

/* One inline code span. */
char *text_markdown_code(const char *text);

/* A fenced block that the text cannot close, ending with a newline. */
char *text_markdown_fence(const char *text, const char *language);

/* A score as every output spells it: at most two decimals, no trailing zeros. Interned. */
const char *text_score(double score);

/* A name as it is compared: letter case, Unicode form and surrounding spaces make no difference.
 * Interned. */
const char *text_fold(const char *text);
const char *text_letters(const char *text); /* The same, with only its letters and digits. */
bool text_equal_folded(const char *left, const char *right);

/* Interned strings last as long as the program and need no owner, and equal ones are one pointer.
 * Invalid bytes are replaced, and NULL gives NULL. Safe to call from threads. */
const char *text_intern(const char *text);
const char *text_intern_path(const char *path); /* Keeps invalid bytes. */
const char *text_keep(char *taken);             /* The same, and frees the text. */
const char *text_intern_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The SHA-256 in hexadecimal. Interned. */
const char *text_hash(const char *text);
const char *text_hash_bytes(GBytes *bytes);

/* A list of interned strings is an array without a free function. */
void text_list_add(GPtrArray *list, const char *text);
void text_list_add_once(GPtrArray *list, const char *text);
bool text_list_has(const GPtrArray *list, const char *text);

/* The strings with commas between them; past the most, only how many more there are. Interned. */
const char *text_list_join(const GPtrArray *list, guint most);

/* Regular expressions over bytes. A pattern stays compiled, so it must be one of a few. */
bool text_has_match(const char *text, const char *pattern);
/* The first match and then each group, as "" if it took no part; NULL without a match. */
GStrv text_match(const char *text, const char *pattern);
char *text_replace(const char *text, const char *pattern, const char *replacement);

/* A hash table, or a set, that owns the strings which are its keys. free_value may be NULL. */
GHashTable *text_table_new(GDestroyNotify free_value);

char *text_to_base64(GBytes *bytes);
GBytes *text_from_base64(const char *text);
