/* json_struct.h: reads and writes the members of a struct as the keys of a JSON object. */
#pragma once

#include "base/json.h"

typedef enum {
    MEMBER_TEXT, /* Interned: see text_intern. */
    MEMBER_FLAG,
    MEMBER_INT,
    MEMBER_DOUBLE,
    MEMBER_TEXTS, /* An array, which must exist, of interned strings. */
} MemberKind;

typedef struct {
    const char *key; /* NULL ends a list. */
    MemberKind kind;
    size_t offset;
} JsonMember;

/* clang-format off */
#define JSON_MEMBER(Type, name)                                                                    \
    {#name, _Generic(((Type *)0)->name, const char *: MEMBER_TEXT, bool: MEMBER_FLAG,              \
                     int: MEMBER_INT, double: MEMBER_DOUBLE, GPtrArray *: MEMBER_TEXTS),           \
     offsetof(Type, name)}
/* clang-format on */

/* A member whose key is missing or null stays as it is. */
void json_read_struct(const cJSON *object, const JsonMember *members, void *data);

/* Leaves out members that are NULL, false, empty or an int of zero. Returns the object. */
cJSON *json_write_struct(cJSON *object, const JsonMember *members, const void *data);
