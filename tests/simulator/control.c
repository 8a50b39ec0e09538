// Branches, calls, barriers, and the instructions that only matter to a real card.
#include "values.h"

void do_nothing(UNUSED Wave *wave, UNUSED const Instruction *instruction) {
}

// Waits for memory and for hazards. Every access here is complete at once.
ROW("s_waitcnt s_waitcnt_vscnt s_waitcnt_vmcnt s_waitcnt_lgkmcnt s_waitcnt_expcnt s_waitcnt_depctr", NULL, do_nothing)
ROW("s_wait_loadcnt s_wait_storecnt s_wait_dscnt s_wait_kmcnt s_wait_expcnt s_wait_samplecnt", NULL, do_nothing)
ROW("s_wait_bvhcnt s_wait_loadcnt_dscnt s_wait_storecnt_dscnt s_wait_alu s_delay_alu s_nop v_nop", NULL, do_nothing)
// Caches.
ROW("buffer_gl0_inv buffer_gl1_inv buffer_inv buffer_invl2 buffer_wbl2 buffer_wbinvl1", NULL, do_nothing)
ROW("buffer_wbinvl1_vol global_inv global_wb global_wbinv s_dcache_inv s_dcache_wb", NULL, do_nothing)
// Hints. The one message that a kernel sends gives its registers back early.
ROW("s_clause s_setprio s_inst_prefetch s_set_inst_prefetch_distance s_prefetch_data s_sendmsg", NULL, do_nothing)
// Where gfx10 keeps the base of scratch, which is implied here.
ROW("s_setreg_b32", NULL, do_nothing)

// ---- Branches and calls

enum { IF_SET = 1 << 8 };

static void jump(Wave *wave, const Instruction *instruction) {
    wave->pc += 4 * (uint64_t)sign_extend(instruction->operands[0].value, 16);
}

static void branch(Wave *wave, const Instruction *instruction) {
    unsigned detail = (unsigned)instruction->row->detail;
    if ((read_mask(wave, detail % IF_SET) != 0) == (detail >= IF_SET))
        jump(wave, instruction);
}

static void prepare_addresses(Instruction *instruction) {
    for (unsigned i = 0; i < instruction->operand_count; i++)
        operand_settle(&instruction->operands[i], U64);
}

static void get_pc(Wave *wave, const Instruction *instruction) {
    scalar_write(wave, &instruction->operands[0], wave->pc);
}

static void set_pc(Wave *wave, const Instruction *instruction) {
    wave->pc = operand_read(wave, &instruction->operands[0], 0);
}

static void swap_pc(Wave *wave, const Instruction *instruction) {
    uint64_t target = operand_read(wave, &instruction->operands[1], 0);
    get_pc(wave, instruction);
    wave->pc = target;
}

ROW("s_branch", NULL, jump)
ROW("s_cbranch_scc0", NULL, branch, .detail = SCC)
ROW("s_cbranch_scc1", NULL, branch, .detail = SCC | IF_SET)
ROW("s_cbranch_vccz", NULL, branch, .detail = VCC)
ROW("s_cbranch_vccnz", NULL, branch, .detail = VCC | IF_SET)
ROW("s_cbranch_execz", NULL, branch, .detail = EXEC)
ROW("s_cbranch_execnz", NULL, branch, .detail = EXEC | IF_SET)
ROW("s_getpc_b64", prepare_addresses, get_pc)
ROW("s_setpc_b64", prepare_addresses, set_pc)
ROW("s_swappc_b64", prepare_addresses, swap_pc)

// ---- Barriers, which count only the waves that have not ended

static void open_if_full(Ruda *ruda) {
    if (ruda->arrived >= ruda->living) {
        ruda->arrived = 0;
        ruda->phase++;
    }
}

static void signal_barrier(Wave *wave, UNUSED const Instruction *instruction) {
    wave->arrival_phase = wave->ruda->phase;
    wave->ruda->arrived++;
    open_if_full(wave->ruda);
}

static void wait_for_barrier(Wave *wave, UNUSED const Instruction *instruction) {
    wave->is_waiting = wave->yields = true;
}

static void barrier(Wave *wave, const Instruction *instruction) {
    signal_barrier(wave, instruction);
    wait_for_barrier(wave, instruction);
}

static void end(Wave *wave, UNUSED const Instruction *instruction) {
    wave->has_ended = wave->yields = true;
    wave->ruda->living--;
    open_if_full(wave->ruda);
}

static void yield(Wave *wave, UNUSED const Instruction *instruction) {
    wave->yields = true;
}

static void trap(UNUSED Wave *wave, UNUSED const Instruction *instruction) {
    stop("the kernel trapped");
}

ROW("s_barrier", NULL, barrier)
ROW("s_barrier_signal", NULL, signal_barrier)
ROW("s_barrier_wait", NULL, wait_for_barrier)
ROW("s_endpgm", NULL, end)
ROW("s_sleep", NULL, yield)
ROW("s_trap s_code_end", NULL, trap)
