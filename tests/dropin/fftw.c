/* Usage: fftw SIDE REPEATS
 * Transforms a cube forward and back with FFTW's MPI interface. Each rank writes its spectrum to
 * the file spectrum.RANK, and rank 0 prints the seconds of a pair of transforms. */
#include <fftw3-mpi.h>
#include <stdlib.h>

static int write_spectrum(int rank, fftw_complex *values, ptrdiff_t count)
{
    char name[32];
    snprintf(name, sizeof name, "spectrum.%d", rank);
    FILE *file = fopen(name, "wb");
    if (!file)
        return EXIT_FAILURE;
    const size_t written = fwrite(values, sizeof *values, (size_t)count, file);
    return fclose(file) != 0 || written != (size_t)count;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    const ptrdiff_t side = strtol(argv[1], NULL, 10);
    const long repeats = strtol(argv[2], NULL, 10);
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    fftw_mpi_init();
    ptrdiff_t n_planes, first_plane;
    const ptrdiff_t room =
        fftw_mpi_local_size_3d(side, side, side, MPI_COMM_WORLD, &n_planes, &first_plane);
    const ptrdiff_t count = n_planes * side * side;
    fftw_complex *field = fftw_alloc_complex((size_t)room),
                 *spectrum = fftw_alloc_complex((size_t)room);
    /* An estimate gives the same plan in every run. FFTW transposes by an all-to-all only if it may
     * destroy its input and leave the spectrum transposed; else it calls MPI_Sendrecv. */
    const unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
    fftw_plan forward = fftw_mpi_plan_dft_3d(side, side, side, field, spectrum, MPI_COMM_WORLD,
                                             FFTW_FORWARD, flags | FFTW_MPI_TRANSPOSED_OUT);
    fftw_plan backward = fftw_mpi_plan_dft_3d(side, side, side, spectrum, field, MPI_COMM_WORLD,
                                              FFTW_BACKWARD, flags | FFTW_MPI_TRANSPOSED_IN);
    const double start = MPI_Wtime();
    for (long round = 0; round <= repeats; round++) {
        for (ptrdiff_t i = 0; i < count; i++) {
            field[i][0] = (double)((first_plane * side * side + i) % 17);
            field[i][1] = (double)(i % 5);
        }
        fftw_execute(forward);
        if (round < repeats)
            fftw_execute(backward);
    }
    if (rank == 0)
        printf("%g\n", (MPI_Wtime() - start) / ((double)repeats + 0.5));
    const int status = write_spectrum(rank, spectrum, count);
    fftw_destroy_plan(forward);
    fftw_destroy_plan(backward);
    fftw_free(field);
    fftw_free(spectrum);
    fftw_mpi_cleanup();
    MPI_Finalize();
    return status;
}
