// Texts by id, and the formats of `print` and `fail`.
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

typedef struct Text {
    Entry entry;
    char text[];
} Text;

// The texts are copied, since a fault may be read after its library was unloaded.
ruda_status ruda_texts_add(ruda_device *device, const ruda_module *module) {
    for (uint64_t i = 0; i < module->text_count; i++) {
        const ruda_text *from = &module->texts[i];
        if (ruda_text_find(device, from->id))
            continue;
        size_t bytes = strlen(from->text) + 1;
        Text *copy = malloc(sizeof *copy + bytes);
        if (!copy)
            return ruda_no_host_memory();
        copy->entry = (Entry){.key = from->id};
        memcpy(copy->text, from->text, bytes);
        ruda_table_add(&device->texts, &copy->entry);
    }
    return RUDA_OK;
}

const char *ruda_text_find(ruda_device *device, uint64_t id) {
    const Text *found = (const Text *)ruda_table_find(&device->texts, id, 0);
    return found ? found->text : NULL;
}

Sink ruda_error_sink(void) {
    Sink sink = {.text = ruda_error_buffer(), .size = ERROR_BYTES};
    sink.text[0] = '\0';
    return sink;
}

void ruda_put(Sink *sink, const char *format, ...) {
    va_list args;
    va_start(args, format);
    if (sink->file) {
        vfprintf(sink->file, format, args);
    } else {
        vsnprintf(sink->text + sink->used, sink->size - sink->used, format, args);
        sink->used += strlen(sink->text + sink->used);
    }
    va_end(args);
}

enum { MAX_PLACES = 99 };
enum { MAX_DIGITS = 17, LOWEST_PLAIN_EXPONENT = -5, HIGHEST_PLAIN_EXPONENT = 15 };

// d.ddd times ten to the `exponent`.
typedef struct Decimal {
    char digits[MAX_DIGITS + 1];
    int length, exponent;
} Decimal;

static Decimal shortest_decimal(double magnitude, bool is_f32) {
    char text[64];
    for (int precision = 0; precision < MAX_DIGITS; precision++) {
        snprintf(text, sizeof text, "%.*e", precision, magnitude);
        if (is_f32 ? strtof(text, NULL) == (float)magnitude : strtod(text, NULL) == magnitude)
            break;
    }
    Decimal decimal = {0};
    const char *at = text;
    for (; *at != 'e'; at++)
        if (*at >= '0' && *at <= '9') // drops the locale's decimal point
            decimal.digits[decimal.length++] = *at;
    decimal.exponent = (int)strtol(at + 1, NULL, 10);
    return decimal;
}

static void put_decimal(Sink *sink, const Decimal *decimal) {
    static const char zeros[] = "000000000000000";
    const char *digits = decimal->digits;
    int whole = decimal->exponent + 1;
    if (decimal->exponent < LOWEST_PLAIN_EXPONENT || decimal->exponent > HIGHEST_PLAIN_EXPONENT)
        ruda_put(sink, "%c%s%se%d", digits[0], decimal->length > 1 ? "." : "", digits + 1, decimal->exponent);
    else if (whole <= 0)
        ruda_put(sink, "0.%.*s%s", -whole, zeros, digits);
    else if (whole >= decimal->length)
        ruda_put(sink, "%s%.*s", digits, whole - decimal->length, zeros);
    else
        ruda_put(sink, "%.*s.%s", whole, digits, digits + whole);
}

// The point is put in here, as the locale may have another.
static void put_places(Sink *sink, double value, int places) {
    char text[DBL_MAX_10_EXP + MAX_PLACES + MB_LEN_MAX + 2];
    int length = snprintf(text, sizeof text, "%.*f", places, value);
    ruda_put(sink, "%.*s%s%s", (int)strspn(text, "0123456789"), text, places ? "." : "", text + length - places);
}

// With `places` below 0, as many digits as tell the value from all others.
static void put_float(Sink *sink, uint64_t bits, bool is_f32, int places) {
    double value;
    memcpy(&value, &bits, sizeof value);
    if (isnan(value)) {
        ruda_put(sink, "NaN");
        return;
    }
    if (signbit(value))
        ruda_put(sink, "-");
    if (isinf(value)) {
        ruda_put(sink, "inf");
        return;
    }
    if (places >= 0) {
        put_places(sink, fabs(value), places);
        return;
    }
    Decimal decimal = shortest_decimal(fabs(value), is_f32);
    put_decimal(sink, &decimal);
}

static void put_word(Sink *sink, ruda_device *device, char directive, int places, uint64_t word) {
    if (directive == 'd') {
        ruda_put(sink, "%" PRId64, (int64_t)word);
    } else if (directive == 'f' || directive == 'g') {
        put_float(sink, word, directive == 'f', places);
    } else if (directive == 'b') {
        ruda_put(sink, "%s", word ? "true" : "false");
    } else if (directive == 's') {
        const char *text = ruda_text_find(device, word);
        ruda_put(sink, "%s", text ? text : "(unknown text)");
    } else {
        ruda_put(sink, "%" PRIu64, word);
    }
}

// Moves past a `.N`. Gives -1 if there is none.
static int read_places(const char **format) {
    if (**format != '.')
        return -1;
    char *end = NULL;
    unsigned long places = strtoul(*format + 1, &end, 10);
    *format = end;
    return places < MAX_PLACES ? (int)places : MAX_PLACES;
}

uint64_t ruda_format(Sink *sink, ruda_device *device, const char *format, const uint64_t *words, uint64_t count) {
    uint64_t taken = 0;
    for (;;) {
        int plain = (int)strcspn(format, "%");
        ruda_put(sink, "%.*s", plain, format);
        format += plain;
        if (!*format++)
            return taken;
        int places = read_places(&format);
        if (!*format)
            return taken;
        if (*format == '%')
            ruda_put(sink, "%%");
        else if (taken < count)
            put_word(sink, device, *format, places, words[taken++]);
        format++;
    }
}
