/* The pure half of a join: a row's values, its key and its time. */
#pragma once

#include "ops/join/condition.h"
#include "state/rowset.h"

struct join_input_row {
    struct probe key;
    const struct value *values;
    struct hashed_row packed; /* see packed.h; for a fact, only once it is kept */
    int64_t time_us;
    uint64_t bare_bits; /* of the bare names that it has */
    uint32_t spelling;  /* a hash that tells inexact keys apart; 0 for an exact one */
    uint8_t time_index; /* which of the condition's two times is its own */
    bool can_match;     /* no key or time is null, and it passes the tests of its side */
    bool is_inexact;    /* a row with the same key may still differ, as "007" does from "7" */
};

/* False means a bad record. */
bool join_prepare(const struct join_side_fields *side, const struct join_condition *condition,
                  const struct row *row, struct join_input_row *prepared,
                  struct workspace *workspace);
