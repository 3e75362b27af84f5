/* Halos on the solver's OpenMP threads. The ghost pages are protected, so that the first write to
 * each tells which thread made it. */
#include "support/support.h"

#ifdef _OPENMP
#include <omp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum { TEAM = 4, CELLS = 1 << 20 };

static int number = -1;
#pragma omp threadprivate(number)

static atomic_uint writers;
static size_t page;

static void note_writer(int signal, siginfo_t *fault, void *unused)
{
    (void)signal, (void)unused;
    writers |= number < 0 ? 1U << TEAM : 1U << number;
    mprotect((char *)fault->si_addr - (uintptr_t)fault->si_addr % page, page,
             PROT_READ | PROT_WRITE);
}

/* The threads that write the ghosts of a periodic line, as a bit for each. */
static unsigned writers_of_update(int threads)
{
    pexch_context *context = test_context("threads=%d", threads);
    const pexch_grid grid = {
        .dims = 1, .extent = {CELLS}, .ghost_high = {CELLS}, .periodic = {true}};
    pexch_plan *plan;
    ASSERT_OK(
        pexch_plan_create_grid(context, NULL, &grid, &(pexch_block){.extent = {CELLS}}, 1, &plan));
    char *cells =
        mmap(NULL, 2 * (size_t)CELLS, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ASSERT(cells != MAP_FAILED, "no memory");
    test_fill(cells, CELLS, 1);

    struct sigaction before;
    page = (size_t)sysconf(_SC_PAGESIZE);
    writers = 0;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = note_writer, .sa_flags = SA_SIGINFO},
              &before);
    mprotect(cells + CELLS, CELLS, PROT_READ);
    ASSERT_OK(pexch_plan_update(
        plan, &(pexch_field){.data = cells, .type = PEXCH_BYTE, .components = 1}, 1, NULL));
    sigaction(SIGSEGV, &before, NULL);

    ASSERT(test_holds(cells + CELLS, CELLS, 1), "wrong ghosts");
    munmap(cells, 2 * (size_t)CELLS);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
    return writers;
}

static void number_the_threads(void)
{
    omp_set_dynamic(0);
    omp_set_num_threads(TEAM);
#pragma omp parallel
    number = omp_get_thread_num();
}

START_TEST(the_solvers_threads_copy_and_keep_their_data)
{
    const int threads = _i + 1, used = threads < TEAM ? threads : TEAM;
    number_the_threads();
    const unsigned seen = writers_of_update(threads);
    ASSERT(seen == (1U << used) - 1, "threads=%d, and the writers are %#x", threads, seen);
    int kept = 0;
#pragma omp parallel reduction(+ : kept)
    kept += number == omp_get_thread_num();
    ASSERT(kept == TEAM, "%d threads have kept their data", kept);
}
END_TEST

START_TEST(no_region_opens_inside_another)
{
    number_the_threads();
    omp_set_max_active_levels(2);
    unsigned seen = 0;
#pragma omp parallel
    if (omp_get_thread_num() == 0)
        seen = writers_of_update(TEAM);
    ASSERT(seen == 1, "the writers are %#x", seen);
}
END_TEST

int main(int argc, char **argv)
{
    test_use_threads();
    test_add_loop(the_solvers_threads_copy_and_keep_their_data, TEAM + 1);
    test_add(no_region_opens_inside_another);
    return test_main(argc, argv, "1");
}

#else

int main(void)
{
    enum { SKIPPED = 77 };
    return SKIPPED;
}

#endif
