/* input_words.h: the words of an input file for `clgrade run`, as typed or as a spreadsheet saves
 * them, and the numbers that they spell. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "task/clgrade_task.h"

typedef struct {
    const char *text;   /* Interned. */
    guint cell;         /* How many separators stand before it on its line. */
    bool follows_blank; /* A space stands between it and the word before. */
} InputWord;

typedef struct {
    int number;
    GArray *words;   /* InputWord: at least one. */
    char separator;  /* The file's: a comma, a semicolon or a tab. */
    bool has_cells;  /* It has a separator. */
    bool has_assign; /* It has a colon or an equals sign. */
} InputLine;

/* Stops when visit returns false, and returns that. The text must be valid UTF-8. */
bool input_words_visit(const char *text, bool (*visit)(const InputLine *line, void *user_data),
                       void *user_data);

/* Whether it is meant as a number, even a mistyped one. */
bool input_word_is_numeric(const char *word);

/* Errors are ERROR_USAGE and quote the word. */
bool input_word_read(const char *word, clg_type type, guint32 *bits, GError **error);
