/* table.h: a CSV file as spreadsheets save it: with commas, semicolons or tabs, a title above the
 * header, empty rows, and headings in any letter case. */
#pragma once

#include "base/json.h"

enum {
    TABLE_MAX_BYTES = 16 << 20,
};

typedef enum {
    TABLE_TEXT,
    TABLE_NUMBER, /* A comma that may have split one in two is a fault. */
} TableKind;

typedef struct {
    const char *key;      /* NULL ends a list. */
    const char *headings; /* Lower case, letters and digits only, each between two "|". */
    TableKind kind;
} TableColumn;

/* An array with an object for each row: its "line", and its cells under their columns' keys. An
 * empty cell is null, and other columns are left out. Faults are ERROR_USAGE and name the file. */
cJSON *table_load(const char *path, const TableColumn *columns, GError **error);

/* The same for text in memory. */
cJSON *table_parse(const char *text, size_t size, const TableColumn *columns, GError **error);

/* Interned. NULL when the cell is empty. */
const char *table_cell(const cJSON *row, const char *key);

/* Whether the row's table has that column, even if the cell is empty. */
bool table_has_column(const cJSON *row, const char *key);

/* Sets an ERROR_USAGE that begins with the row's line, and returns false. */
bool table_refuse(const cJSON *row, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
