/* What else may be in a process, chosen by a macro: another tool, a plugin that brings its own MPI,
 * or the program that loads that plugin. */
#include <stdio.h>

#if defined(TOOL)
#include <mpi.h>

static int barriers;

int MPI_Barrier(MPI_Comm comm)
{
    barriers++;
    return PMPI_Barrier(comm);
}

int MPI_Finalize(void)
{
    printf("the tool saw %d barriers\n", barriers);
    return PMPI_Finalize();
}

#elif defined(LOADER)
#include <dlfcn.h>

int main(int argc, char **argv)
{
    void *plugin = dlopen(argv[argc - 1], RTLD_NOW | RTLD_LOCAL);
    if (!plugin)
        return puts(dlerror()) >= 0;
    return ((int (*)(void))dlsym(plugin, "main"))();
}

#else
#include <mpi.h>

int main(void)
{
    int size, one = 1, sum = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 0; i < 100; i++)
        MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return MPI_Finalize() != MPI_SUCCESS || sum != size;
}
#endif
