// Which word of the command line goes to which parameter.
#include "run/argument.h"

#include <ctype.h>
#include <string.h>

size_t argument_name_length(const char *word) {
    size_t length = 0;
    while (isalnum((unsigned char)word[length]) || word[length] == '_')
        length++;
    return word[length] == '=' ? length : 0;
}

static bool match_named(Strings names, const char *usage, const char *word, const char **words) {
    size_t length = argument_name_length(word);
    for (uint32_t i = 0; i < names.count; i++) {
        if (strlen(names.items[i]) != length || strncmp(names.items[i], word, length) != 0)
            continue;
        if (words[i])
            return misuse("argument `%s` is given twice", names.items[i]);
        words[i] = word + length + 1;
        return true;
    }
    return misuse("there is no parameter `%.*s` in %s", (int)length, word, usage);
}

bool arguments_match(const Session *session, Strings names, const char *usage, const char **words) {
    Strings given = session->options->run.arguments;
    FOR_EACH (word, given)
        if (argument_name_length(*word) && !match_named(names, usage, *word, words))
            return false;
    uint32_t next = 0;
    FOR_EACH (word, given) {
        if (argument_name_length(*word))
            continue;
        while (next < names.count && words[next])
            next++;
        if (next == names.count)
            return misuse("`%s` is one argument too many for %s", *word, usage);
        words[next] = *word;
    }
    return true;
}
