/* json.h: cJSON without its surprises: exact keys, no trailing text, valid UTF-8 only. */
#pragma once

#include <cJSON.h>
#include <glib.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

/* Walks an array or object, which may be NULL. */
#define JSON_FOREACH(item, container)                                                              \
    for (const cJSON *(item) = json_first(container); (item); (item) = (item)->next)
const cJSON *json_first(const cJSON *container);

/* A syntax error is ERROR_USAGE and gives the line. */
cJSON *json_parse(const char *text, size_t size, GError **error);

/* Errors name the file. */
cJSON *json_load(const char *path, size_t max_bytes, GError **error);

/* Writes indented JSON atomically, unless the file already holds it. */
bool json_save(const cJSON *json, const char *path, GError **error);

/* Free the text with g_free. */
char *json_print(const cJSON *json, bool indented);

/* Getters accept a NULL object. A missing key or another type gives the fallback; json_get gives
 * NULL for a missing key or a null. */
cJSON *json_get(const cJSON *object, const char *key);
const char *json_string(const cJSON *object, const char *key, const char *fallback);
double json_number(const cJSON *object, const char *key, double fallback);
bool json_flag(const cJSON *object, const char *key);
bool json_string_is(const cJSON *object, const char *key, const char *value);

/* Setters replace what the key held. NULL and non-finite values become null. */
cJSON *json_set(cJSON *object, const char *key, cJSON *taken_value);
void json_set_string(cJSON *object, const char *key, const char *value);
void json_set_printf(cJSON *object, const char *key, const char *format, ...) G_GNUC_PRINTF(3, 4);
void json_set_number(cJSON *object, const char *key, double value);
void json_set_flag(cJSON *object, const char *key, bool value);
void json_set_copy(cJSON *object, const char *key, const cJSON *value);

/* A string, or an array of the list's strings. Invalid bytes are replaced. */
cJSON *json_new_string(const char *text);
cJSON *json_strings(const GPtrArray *list);

/* Appends an empty object and returns it. */
cJSON *json_append_object(cJSON *array);

typedef struct {
    const char *key; /* NULL ends a list. */
    int types;       /* cJSON_String | cJSON_Number..., or JSON_BOOLEAN. */
    bool required;
} JsonField;
#define JSON_BOOLEAN (cJSON_True | cJSON_False)

/* Checks an object that a person wrote. An unknown, repeated, missing or mistyped key is an
 * ERROR_USAGE that names it. */
bool json_check_fields(const cJSON *object, const JsonField *fields, GError **error);
