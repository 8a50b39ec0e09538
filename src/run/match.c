// Which word of the command line goes to which parameter.
#include "run/argument.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

size_t argument_name_length(const char *word) {
    size_t length = 0;
    while (isalnum((unsigned char)word[length]) || word[length] == '_')
        length++;
    return word[length] == '=' ? length : 0;
}

bool argument_has_numpy_extension(const char *word) {
    const char *extension = strrchr(word, '.');
    return extension && (strcasecmp(extension, ".npy") == 0 || strcasecmp(extension, ".npz") == 0);
}

static Slot *slot_named_in(Slots slots, const char *word) {
    size_t length = argument_name_length(word);
    FOR_EACH (slot, slots)
        if (strlen(slot->name) == length && strncmp(slot->name, word, length) == 0)
            return slot;
    return NULL;
}

// `lr=0.1.npy` is a file's whole name if there is such a file, unless `lr` is a parameter and `0.1.npy` a file too.
static bool is_named(Slots slots, const char *word) {
    size_t length = argument_name_length(word);
    if (!length || access(word, F_OK) != 0)
        return length != 0;
    const char *value = word + length + 1;
    return slot_named_in(slots, word) && (!argument_has_numpy_extension(value) || access(value, F_OK) == 0);
}

static bool match_named(Slots slots, const char *usage, const char *word) {
    size_t length = argument_name_length(word);
    Slot *slot = slot_named_in(slots, word);
    if (!slot && argument_has_numpy_extension(word))
        return misuse("there is no file `%s`, and no parameter `%.*s` in %s", word, (int)length, word, usage);
    if (!slot)
        return misuse("there is no parameter `%.*s` in %s", (int)length, word, usage);
    if (slot->word)
        return misuse("argument `%s` is given twice", slot->name);
    slot->word = word + length + 1;
    return true;
}

static bool takes(const Slot *slot, const char *word) {
    return !slot->word && (!slot->is_empty || strcmp(word, "()") == 0);
}

bool arguments_match(const Session *session, Slots slots, const char *usage) {
    Strings unnamed = {0};
    FOR_EACH (word, session->options->run.arguments) {
        if (!is_named(slots, *word))
            list_push(session->arena, &unnamed, *word);
        else if (!match_named(slots, usage, *word))
            return false;
    }
    uint32_t next = 0;
    FOR_EACH (word, unnamed) {
        while (next < slots.count && !takes(&slots.items[next], *word))
            next++;
        if (next == slots.count)
            return misuse("`%s` is one argument too many for %s", *word, usage);
        slots.items[next].word = *word;
    }
    return true;
}
