/* codec.h: writes, reads and frees a struct by a table of its fields, in their order. A field
 * that is left out of the table is not saved, and one that is zero or empty is not written. */
#pragma once

#include "base/json.h"
#include "base/list.h"

/* Room for an identifier, or a short phrase. */
typedef char Name[256];

/* Fills a char array, cutting the text if need be. NULL leaves it empty. */
#define SET_TEXT(array, text) g_strlcpy(array, (const char *){text} ?: "", sizeof(array))

typedef enum {
    FIELD_FLAG,
    FIELD_INTEGER, /* From 0 to the field's most. Enums too. */
    FIELD_SIZE,    /* A guint64. */
    FIELD_NUMBER,
    FIELD_NUMBER_OR_ZERO, /* Written even when it is zero. */
    FIELD_NUMBERS,        /* An array of double. */
    FIELD_CHARS,          /* An array of char. */
    FIELD_STRING,         /* An owned char *, which may be NULL. */
    FIELD_TEXT,           /* An interned const char *, which may be NULL. */
    FIELD_TEXTS, /* A GPtrArray of those, which the caller makes before reading, and frees. */
    FIELD_STRUCT,
    FIELD_STRUCTS,  /* An array. */
    FIELD_OPTIONAL, /* An owned pointer to a struct, which may be NULL. */
    FIELD_LIST,     /* A LIST of structs. */
} FieldType;

typedef struct Codec Codec;

typedef struct {
    const char *key;
    size_t offset, size;
    FieldType type;
    const Codec *of; /* For the structs in it. */
    int most;
} Field;

struct Codec {
    size_t size;
    const Field *fields;
};

// clang-format off
#define CODEC(Type, ...) {sizeof(Type), (const Field[]){__VA_ARGS__, {0}}}
#define FIELD_AT(Type, name) #name, offsetof(Type, name), sizeof(typeof(((Type *)0)->name))
#define FIELD(Type, name)                                                                          \
    {FIELD_AT(Type, name),                                                                         \
     _Generic(&((Type *)0)->name, bool *: FIELD_FLAG, int *: FIELD_INTEGER, double *: FIELD_NUMBER,\
              double (*)[]: FIELD_NUMBERS, char (*)[]: FIELD_CHARS, char **: FIELD_STRING,         \
              const char **: FIELD_TEXT, GPtrArray **: FIELD_TEXTS, guint64 *: FIELD_SIZE),        \
     NULL, G_MAXINT}
#define FIELD_EVEN_IF_ZERO(Type, name) {FIELD_AT(Type, name), FIELD_NUMBER_OR_ZERO, NULL, 0}
#define ENUM_FIELD(Type, name, last) {FIELD_AT(Type, name), FIELD_INTEGER, NULL, last}
#define NESTED(Type, name, type, codec) {FIELD_AT(Type, name), FIELD_##type, &(codec), 0}
// clang-format on

cJSON *codec_write(const Codec *codec, const void *value);

/* The same into an object that may have some of the keys already. Returns the object. */
cJSON *codec_write_into(const Codec *codec, const void *value, cJSON *object);

/* A field whose key is missing or null stays as it is; owned fields must start as zeros. Any JSON
 * gives a value that is safe to use. */
void codec_read(const Codec *codec, const cJSON *json, void *value);

/* The same into new memory; NULL when json is. */
void *codec_read_new(const Codec *codec, const cJSON *json);

void *codec_copy(const Codec *codec, const void *value);

/* Frees what the value owns, and leaves it as zeros. */
void codec_clear(const Codec *codec, void *value);
