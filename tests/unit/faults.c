// Errors that no source file of a sensible size can cause.
#include "backend/machine.h"
#include "sema/resolve/resolve.h"
#include "support/test.h"

static Arena arena;
static SourceMap sources = {.arena = &arena};
static Diags diags = {.arena = &arena, .sources = &sources};

static void expect_unplaced_error(const char *message) {
    ck_assert_uint_eq(diags.list.count, 1);
    ck_assert_uint_eq(diags.list.items[0].span.begin, 0);
    ck_assert_int_eq(diags.list.items[0].level, DIAG_ERROR);
    ck_assert_str_eq(diags.list.items[0].message, message);
}

TEST(sources_end_at_4_gib) {
    static SourceFile earlier = {.base = 1, .size = UINT32_MAX - 2};
    list_push(&arena, &sources.files, &earlier);
    Package package;
    ResolveOptions options = {.root_path = "/dev/null", .stdlib_dir = "."};
    ck_assert_int_eq(resolve_package(&options, &sources, &diags, &package), RESOLVE_UNREADABLE_ROOT);
    expect_unplaced_error("with `/dev/null`, the source files together pass the limit of 4 GiB");
}

TEST(a_failure_of_llvm_with_no_culprit_is_an_internal_error) {
    const Target *target = target_find("sm_80");
    target_initialize(target);
    Program program = {.target = &target->facts, .sources = &sources};
    Lowering *l = machine_open(target, &program, &(CodeOptions){0}, &diags);
    ck_assert_int_eq(machine_transform(l, "nonsense"), CODE_PROGRAM_ERROR);
    machine_close(l);
    expect_unplaced_error("internal error while generating code for sm_80: unknown pass name 'nonsense'");
}
