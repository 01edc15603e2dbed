#include "vgpu/print.h"

#include <string.h>

#include "sandbox/process.h"
#include "vgpu/access.h"

enum {
    MAX_FLAGS = 12,
    MAX_DIGITS = 3, /* Of a width or a precision. */
};

typedef struct {
    Machine *machine;
    const Warp *warp;
    guint lane;
    const Register *next, *end;
} Arguments;

static void print_one(Arguments *arguments, const char *flags, guint bits, char conversion)
{
    GString *printed = arguments->machine->printed;
    const Lanes *lanes =
        &arguments->warp->registers[arguments->next < arguments->end ? *arguments->next++ : 0];
    const guint64 value = lanes->u64[arguments->lane];
    const bool is_integer = strchr("diouxXp", conversion);
    g_autofree char *format = g_strdup_printf("%%%s%s%c", flags, is_integer ? "l" : "",
                                              conversion == 'p' ? 'x' : conversion);
    if (conversion == 's')
        g_string_append_printf(printed, format, access_string(arguments->machine, value) ?: "");
    else if (conversion == 'c')
        g_string_append_printf(printed, format, (int)(guint8)value);
    else if (!is_integer)
        g_string_append_printf(printed, format, lanes->f64[arguments->lane]);
    else if (strchr("di", conversion))
        g_string_append_printf(printed, format, scalar_extend_sign(value, bits));
    else
        g_string_append_printf(printed, format, value & scalar_mask(bits));
}

static const char *skip_digits(const char *text)
{
    return text + MIN(strspn(text, G_CSET_DIGITS), MAX_DIGITS);
}

/* Prints the conversion that starts after a "%", and returns where it ends. */
static const char *print_conversion(Arguments *arguments, const char *start)
{
    const char *at = skip_digits(start + MIN(strspn(start, "-+ #0"), MAX_FLAGS));
    at = *at == '.' ? skip_digits(at + 1) : at;
    g_autofree char *flags = g_strndup(start, at - start);
    guint64 parts = 1;
    if (*at == 'v')
        parts = g_ascii_strtoull(at + 1, (char **)&at, 10);
    const size_t modifiers = strspn(at, "hlz");
    const guint bits = !modifiers || g_str_has_prefix(at, "hl") ? 32
                       : *at != 'h'                             ? 64
                                                                : 32 >> MIN(modifiers, 2);
    at += modifiers;
    if (!*at || !strchr("diouxXpscfFeEgGaA", *at)) {
        g_string_append_c(arguments->machine->printed, '%');
        return start + (*start == '%');
    }
    for (guint i = 0; i < MIN(parts, 16); i++) {
        g_string_append(arguments->machine->printed, i ? "," : "");
        print_one(arguments, flags, bits, *at);
    }
    return at + 1;
}

void print_run(Machine *machine, const Warp *warp, const Instruction *instruction, LaneMask lanes)
{
    const Register *list = kernel_list(machine->launch.kernel, instruction);
    FOR_EACH_LANE (lane, lanes) {
        Arguments arguments = {machine, warp, lane, list, list + instruction->count};
        const char *at = access_string(machine, warp->registers[instruction->a].u64[lane]) ?: "";
        for (; *at && machine->printed->len <= PROCESS_MAX_OUTPUT_BYTES; machine->work += 4) {
            if (*at == '%')
                at = print_conversion(&arguments, at + 1);
            else
                g_string_append_c(machine->printed, *at++);
        }
    }
    if (machine->printed->len > PROCESS_MAX_OUTPUT_BYTES)
        machine_stop(machine, RUN_OVER_OUTPUT, instruction->line);
}
