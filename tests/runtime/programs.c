// Loose images, loaded from memory or a file and launched by name.
#include "support/fixture.h"

#include <elf.h>
#include <stdlib.h>
#include <unistd.h>

#define PTX(version)                                                                                                   \
    ".version " version "\n.target sm_80\n.address_size 64\n"                                                          \
    ".visible .entry scale(\n.param .f32 a,\n.param .u64 x,\n.param .u32 n\n)\n{ ret; }\n"                             \
    ".visible .entry idle()\n{ ret; }\n"

static const ruda_grid grid = {{2, 1, 1}, {64, 1, 1}, 0};
static ruda_program *program;

static ruda_status load_text(const char *text) {
    return ruda_program_load(device, text, strlen(text), &program);
}

TEST(kernels_are_launched_by_name) {
    open_kind(KIND_CUDA);
    char text[] = PTX("7.0");
    OK(load_text(text));
    memset(text, 0, sizeof text);
    ruda_function *scale, *again, *idle;
    OK(ruda_program_function(program, "scale", &scale));
    OK(ruda_program_function(program, "idle", &idle));
    OK(ruda_program_function(program, "scale", &again));
    ck_assert_ptr_eq(scale, again);
    FAILS(ruda_program_function(program, "absent", &again), RUDA_ERROR_INVALID_ARGUMENT, "no kernel named `absent`");

    const char args[20] = "nineteen characters";
    OK(ruda_launch(stream, scale, grid, args, sizeof args));
    ck_assert_str_eq(fake.last_args, args);
    OK(ruda_launch(stream, idle, grid, NULL, 0));
    OK(ruda_launch(stream, idle, ruda_grid_for(stream, 0), NULL, 0));
    FAILS(ruda_launch(stream, idle, (ruda_grid){{1, 1, 1}, {2048, 1, 1}, 0}, NULL, 0), RUDA_ERROR_TOO_MANY_UNITS,
          "`idle`");
    ck_assert_int_eq(fake.launches, 2);
    ruda_program_unload(program);
    close_device();
}

TEST(a_file_may_start_with_a_byte_order_mark) {
    static const char text[] = "\xef\xbb\xbf" PTX("7.0");
    char path[] = "/tmp/ruda image XXXXXX";
    int file = mkstemp(path);
    ck_assert_int_eq(write(file, text, strlen(text)), strlen(text));
    close(file);
    open_kind(KIND_CUDA);
    OK(ruda_program_load_file(device, path, &program));
    unlink(path);
    ruda_program_unload(program);
    FAILS(ruda_program_load_file(device, path, &program), RUDA_ERROR_IO, path);
    FAILS(ruda_program_load_file(device, "/", &program), RUDA_ERROR_IO, "Is a directory");
    close_device();
}

TEST(ptx_that_is_too_new_names_both_versions) {
    open_kind(KIND_CUDA);
    FAILS(load_text(PTX("9.1")), RUDA_ERROR_BAD_MODULE, "needs PTX version 9.1, which this driver, for CUDA 12.4,");
    close_device();
}

TEST_LOOP(damaged_images_are_refused, GPU_KINDS) {
    open_kind(_i);
    FAILS(load_text(""), RUDA_ERROR_BAD_MODULE, "it is empty");
    FAILS(load_text("words"), RUDA_ERROR_BAD_MODULE, _i == KIND_CUDA ? "line 1: a syntax error" : "HIP error 209");
    FAILS(load_text(ELFMAG "short"), RUDA_ERROR_BAD_MODULE, "cut short");
    Elf64_Ehdr header = {.e_ident = ELFMAG, .e_shoff = 4096, .e_shnum = 1, .e_shentsize = sizeof(Elf64_Shdr)};
    FAILS(ruda_program_load(device, &header, sizeof header, &program), RUDA_ERROR_BAD_MODULE, "cut short");
    ck_assert_ptr_null(program);
    close_device();
}

TEST_LOOP(an_image_must_hold_all_that_its_tables_name, 2) {
    struct {
        Elf64_Ehdr header;
        Elf64_Shdr section;
        Elf64_Phdr segment;
    } image = {{.e_ident = ELFMAG, .e_shnum = 1, .e_phnum = 1}, {.sh_type = SHT_PROGBITS}, {.p_type = PT_LOAD}};
    image.header.e_shoff = sizeof image.header;
    image.header.e_phoff = sizeof image.header + sizeof image.section;
    *(_i ? &image.section.sh_size : &image.segment.p_filesz) = sizeof image + 1;
    open_kind(KIND_HIP);
    FAILS(ruda_program_load(device, &image, sizeof image, &program), RUDA_ERROR_BAD_MODULE, "cut short");
    close_device();
}

TEST(a_function_runs_only_on_its_own_device) {
    open_kind(KIND_CUDA);
    ruda_function *idle;
    OK(load_text(PTX("7.0")));
    OK(ruda_program_function(program, "idle", &idle));
    ruda_device *cpu;
    OK(ruda_device_open("cpu", &cpu));
    FAILS(ruda_launch(ruda_device_stream(cpu), idle, grid, NULL, 0), RUDA_ERROR_INVALID_ARGUMENT, "another device");
    ruda_program_unload(program);
    FAILS(ruda_program_load(cpu, "x", 1, &program), RUDA_ERROR_UNSUPPORTED, "The CPU cannot load");
    ruda_device_close(cpu);
    close_device();
}
