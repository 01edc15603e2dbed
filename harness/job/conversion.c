#include "job/conversion.h"

/* Both are kept, so that one loop serves every type. */
typedef struct {
    gint64 integer;
    double real;
} Value;

typedef union {
    guint32 uint;
    gint32 sint;
    float real;
    gint64 wide;
    double wide_real;
} Element;

guint conversion_source_element_bytes(guint64 mode)
{
    return mode & CONVERSION_FROM_WIDE ? sizeof(guint64) : sizeof(guint32);
}

static guint target_element_bytes(guint64 mode)
{
    return mode & CONVERSION_TO_WIDE ? sizeof(guint64) : sizeof(guint32);
}

guint64 conversion_target_bytes(guint64 mode, guint64 source_bytes)
{
    return target_element_bytes(mode) *
           (mode & CONVERSION_ADDS_UP ? 1 : source_bytes / conversion_source_element_bytes(mode));
}

static Value load(guint64 mode, const char *source)
{
    Element element = {0};
    memcpy(&element, source, conversion_source_element_bytes(mode));
    if (mode & CONVERSION_FROM_WIDE)
        return (Value){element.wide, element.wide_real};
    return (Value){(mode & CONVERSION_TYPE) == CLG_INT ? (gint64)element.sint : element.uint,
                   element.real};
}

static void store(guint64 mode, char *target, Value value)
{
    const bool is_real = (mode & CONVERSION_TYPE) == CLG_FLOAT;
    Element element;
    if (mode & CONVERSION_TO_WIDE)
        element = is_real ? (Element){.wide_real = value.real} : (Element){.wide = value.integer};
    else
        element = is_real ? (Element){.real = (float)value.real} : (Element){.uint = value.integer};
    memcpy(target, &element, target_element_bytes(mode));
}

void conversion_run(guint64 mode, void *target, const void *source, guint64 source_bytes)
{
    const guint size = conversion_source_element_bytes(mode);
    Value total = {0};
    for (guint64 i = 0; i < source_bytes / size; i++) {
        const Value value = load(mode, (const char *)source + i * size);
        if (mode & CONVERSION_ADDS_UP)
            total =
                (Value){(gint64)((guint64)total.integer + value.integer), total.real + value.real};
        else
            store(mode, (char *)target + i * target_element_bytes(mode), value);
    }
    if (mode & CONVERSION_ADDS_UP)
        store(mode, target, total);
}
