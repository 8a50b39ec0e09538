// What one rank does to check the sharded sum and scan. Ranks are threads in sharded.c, and processes under mpirun.
//
// The whole tensor is LINES x length x COLUMNS, and is cut along its middle axis into parts of different lengths, one
// of them empty. Its elements are small integers, so that every dtype sums them exactly, or wraps.
#pragma once

#include "tree_order.h"

#include <ruda/comm.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { MOST_RANKS = 16, LINES = 2, COLUMNS = 3, LONGEST = 70, MOST = LINES * LONGEST * COLUMNS };

typedef struct {
    ruda_stream *stream;
    ruda_comm *comm;
    void *in, *out; // MOST elements of 8 bytes each
    int start, length, whole_length;
    int checked;
    char problem[1200];
} Rank;

static const int part_lengths[] = {LONGEST, 0, 1, 33};

static int element_at(int line, int position, int column) {
    return (((line * 5) + (position * position) + (position / 3) + column) % 7) - 3;
}

static int sum_between(int line, int from, int to, int column) {
    int sum = 0;
    for (int position = from; position < to; position++)
        sum += element_at(line, position, column);
    return sum;
}

// As a little-endian number of that dtype.
static uint64_t encode(ruda_dtype dtype, int value) {
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } number = {0};
    if (dtype == RUDA_F64)
        number.wide = value;
    else if (dtype >= RUDA_F16)
        number.narrow = (float)value;
    else
        return (uint64_t)(int64_t)value;
    if (dtype == RUDA_F16 && value)
        return ((number.bits >> 16) & 0x8000) | (((number.bits & 0x7FFFFFFF) >> 13) - ((127 - 15) << 10));
    return dtype == RUDA_BF16 ? number.bits >> 16 : number.bits;
}

static void encode_all(char *bytes, ruda_dtype dtype, const int *values, int count) {
    size_t size = ruda_dtype_size(dtype);
    for (int i = 0; i < count; i++) {
        uint64_t bits = encode(dtype, values[i]);
        memcpy(bytes + (i * size), &bits, size);
    }
}

static void note(Rank *rank, bool is_right, const char *what) {
    if (!is_right && !rank->problem[0])
        snprintf(rank->problem, sizeof rank->problem, "rank %d, check %d: %s", ruda_comm_rank(rank->comm),
                 rank->checked, what);
}

static void must(Rank *rank, ruda_status status) {
    note(rank, status == RUDA_OK, ruda_last_error());
}

// The middle axis is outermost in memory.
static ruda_tensor part_at(void *data, ruda_dtype dtype, int length) {
    return (ruda_tensor){data, dtype, 3, {LINES, length, COLUMNS}, {COLUMNS, (int64_t)LINES * COLUMNS, 1}};
}

static ruda_tensor load_part(Rank *rank, ruda_dtype dtype) {
    int values[MOST], count = LINES * rank->length * COLUMNS;
    char bytes[MOST * 8];
    for (int i = 0; i < count; i++)
        values[i] = element_at(i / COLUMNS % LINES, rank->start + (i / COLUMNS / LINES), i % COLUMNS);
    encode_all(bytes, dtype, values, count);
    must(rank, ruda_upload(rank->stream, rank->in, bytes, count * ruda_dtype_size(dtype)));
    return part_at(rank->in, dtype, rank->length);
}

static void expect_values(Rank *rank, const ruda_tensor *out, const int *values, int count) {
    char got[MOST * 8], wanted[MOST * 8];
    size_t bytes = count * ruda_dtype_size(out->dtype);
    encode_all(wanted, out->dtype, values, count);
    must(rank, ruda_download(rank->stream, got, out->data, bytes));
    note(rank, memcmp(got, wanted, bytes) == 0, ruda_dtype_name(out->dtype));
    rank->checked++;
}

static void check_sums(Rank *rank, ruda_dtype from, ruda_dtype to) {
    ruda_tensor in = load_part(rank, from), out = part_at(rank->out, to, 1), one = {rank->out, to, 3, {1, 1, 1}, {0}};
    int sums[LINES * COLUMNS], total = 0;
    for (int i = 0; i < LINES * COLUMNS; i++) {
        sums[i] = sum_between(i / COLUMNS, 0, rank->whole_length, i % COLUMNS);
        total += sums[i];
    }
    must(rank, ruda_sharded_sum(rank->stream, rank->comm, &in, &out, 1, 0));
    expect_values(rank, &out, sums, LINES * COLUMNS);
    must(rank, ruda_sharded_sum(rank->stream, rank->comm, &in, &one, RUDA_ALL_AXES, 0));
    expect_values(rank, &one, &total, 1);
}

// Exclusive scans go in place where they can.
static void check_scan(Rank *rank, ruda_dtype from, ruda_dtype to, unsigned flags) {
    bool is_exclusive = flags & RUDA_SCAN_EXCLUSIVE;
    ruda_tensor in = load_part(rank, from);
    ruda_tensor out = part_at(is_exclusive && from == to ? rank->in : rank->out, to, rank->length);
    int sums[MOST], count = LINES * rank->length * COLUMNS;
    for (int i = 0; i < count; i++) {
        int line = i / COLUMNS % LINES, at = rank->start + (i / COLUMNS / LINES);
        sums[i] = flags & RUDA_SCAN_REVERSE ? sum_between(line, at + is_exclusive, rank->whole_length, i % COLUMNS)
                                            : sum_between(line, 0, at + !is_exclusive, i % COLUMNS);
    }
    must(rank, ruda_sharded_scan(rank->stream, rank->comm, &in, &out, -2, flags));
    expect_values(rank, &out, sums, count);
}

// Fractions of many sizes, whose sum depends on the order. A half has the 8 leading bits of one.
static Item rough_at(ruda_dtype dtype, int line, int position, int column, uint64_t *bits) {
    uint32_t hash = (uint32_t)((((position * LINES) + line) * COLUMNS) + column + 1) * 2654435761U;
    uint32_t word = (hash & 0x80000000U) | (((hash >> 8) % 24 + 114) << 23) | (hash % 0x800000);
    Item item = {.bits = dtype == RUDA_F32 || dtype == RUDA_F64 ? word : word & 0xFFFF0000};
    if (dtype == RUDA_F64)
        item.wide = item.narrow / 3.0;
    *bits = dtype == RUDA_BF16 ? word >> 16 : item.bits;
    if (dtype == RUDA_F16)
        *bits = ((word >> 16) & 0x8000) | (((item.bits & 0x7FFFFFFF) >> 13) - ((127 - 15) << 10));
    return item;
}

// Halves are summed into f32.
static void check_same_bits(Rank *rank, ruda_dtype from) {
    ruda_dtype to = from == RUDA_F64 ? RUDA_F64 : RUDA_F32;
    size_t in_size = ruda_dtype_size(from), out_size = ruda_dtype_size(to);
    char part[MOST * 8], wanted[LINES * COLUMNS * 8], got[sizeof wanted];
    for (int i = 0; i < LINES * COLUMNS; i++) {
        Item items[MOST_RANKS * LONGEST];
        for (int position = 0; position < rank->whole_length; position++) {
            uint64_t bits;
            items[position] = rough_at(from, i / COLUMNS, position, i % COLUMNS, &bits);
            if (position >= rank->start && position < rank->start + rank->length)
                memcpy(part + ((((position - rank->start) * LINES * COLUMNS) + i) * in_size), &bits, in_size);
        }
        Item total = tree_total(from == RUDA_F64 ? add_wide : add_narrow, items, rank->whole_length);
        memcpy(wanted + (i * out_size), &total, out_size);
    }
    must(rank, ruda_upload(rank->stream, rank->in, part, in_size * LINES * COLUMNS * rank->length));
    ruda_tensor in = part_at(rank->in, from, rank->length), out = part_at(rank->out, to, 1);
    must(rank, ruda_sharded_sum(rank->stream, rank->comm, &in, &out, 1, RUDA_SAME_BITS));
    must(rank, ruda_download(rank->stream, got, rank->out, out_size * LINES * COLUMNS));
    note(rank, memcmp(got, wanted, out_size * LINES * COLUMNS) == 0, "the same bits");
    rank->checked++;
}

// Every rank draws the same lengths.
static void cut_at_random(Rank *rank, uint32_t seed) {
    rank->whole_length = 0;
    for (int other = 0; other < ruda_comm_ranks(rank->comm); other++) {
        seed = (seed * 1664525U) + 1013904223U;
        int length = other > 0 && seed >> 29 == 0 ? 0 : 1 + (int)((seed >> 8) % LONGEST);
        if (other == ruda_comm_rank(rank->comm)) {
            rank->start = rank->whole_length;
            rank->length = length;
        }
        rank->whole_length += length;
    }
}

// Goes on after a problem, since the other ranks would wait for this one.
static void check_rank(Rank *rank) {
    static const ruda_dtype pairs[][2] = {
        {RUDA_I8, RUDA_I8},   {RUDA_U8, RUDA_U8},   {RUDA_I16, RUDA_I16}, {RUDA_U16, RUDA_U16},   {RUDA_I32, RUDA_I32},
        {RUDA_U32, RUDA_U32}, {RUDA_I64, RUDA_I64}, {RUDA_U64, RUDA_U64}, {RUDA_BF16, RUDA_BF16}, {RUDA_F16, RUDA_F16},
        {RUDA_F32, RUDA_F32}, {RUDA_F64, RUDA_F64}, {RUDA_I8, RUDA_I64},  {RUDA_F16, RUDA_F32},
    };
    for (int other = 0; other < ruda_comm_ranks(rank->comm); other++) {
        if (other == ruda_comm_rank(rank->comm)) {
            rank->start = rank->whole_length;
            rank->length = part_lengths[other % 4];
        }
        rank->whole_length += part_lengths[other % 4];
    }
    must(rank, ruda_alloc(rank->stream, MOST * sizeof(uint64_t), &rank->in));
    must(rank, ruda_alloc(rank->stream, MOST * sizeof(uint64_t), &rank->out));
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        check_sums(rank, pairs[i][0], pairs[i][1]);
        for (unsigned flags = 0; flags <= (RUDA_SCAN_EXCLUSIVE | RUDA_SCAN_REVERSE); flags++)
            check_scan(rank, pairs[i][0], pairs[i][1], flags);
    }
    for (uint32_t round = 0; round < 24; round++) {
        cut_at_random(rank, round * 7919);
        check_same_bits(rank, (ruda_dtype)(RUDA_F16 + (round % 4)));
    }
    must(rank, ruda_free(rank->stream, rank->in));
    must(rank, ruda_free(rank->stream, rank->out));
}
