// Buffers of 32-bit words, for suites whose kernels write one word a unit.
#pragma once

#include "device.h"

enum { MAX_WORDS = 4096 };

static inline uint32_t *zeroed_words(size_t count) {
    static const uint32_t zeros[MAX_WORDS];
    ck_assert_uint_le(count, MAX_WORDS);
    return upload(zeros, count * sizeof *zeros);
}

// 0, 1, 2...
static inline uint32_t *counting_words(size_t count) {
    uint32_t words[MAX_WORDS];
    ck_assert_uint_le(count, MAX_WORDS);
    for (uint32_t i = 0; i < count; i++)
        words[i] = i;
    return upload(words, count * sizeof *words);
}

static inline uint32_t word_at(const uint32_t *data, size_t index) {
    uint32_t word = 0;
    download(&word, data + index, sizeof word);
    return word;
}

// Each of `count` words on the device equals `wanted`, an expression of its index `i`.
#define EXPECT_WORDS(data, count, wanted)                                                                              \
    do {                                                                                                               \
        uint32_t got_[MAX_WORDS];                                                                                      \
        download(got_, data, (size_t)(count) * sizeof *got_);                                                          \
        for (uint32_t i = 0; i < (count); i++) {                                                                       \
            uint32_t wanted_ = (wanted);                                                                               \
            ck_assert_msg(got_[i] == wanted_, "%s[%u] is %u, not %u", #data, i, got_[i], wanted_);                     \
        }                                                                                                              \
    } while (0)
