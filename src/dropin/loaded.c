#include "dropin/loaded.h"

#include "dropin/job.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct listing {
    size_t left; /* objects before the wanted one */
    char *path;
} listing;

static int copy_path(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    listing *self = user;
    if (self->left-- > 0)
        return 0;
    self->path = strdup(object->dlpi_name);
    return 1;
}

/* The path of a loaded object, for free(), or NULL past the last. The loader's list is locked while
 * it is read, so nothing else is done meanwhile. */
static char *path_of_object(size_t index)
{
    listing wanted = {index, NULL};
    dl_iterate_phdr(copy_path, &wanted);
    return wanted.path;
}

static const char *file_of(const void *address)
{
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fname : "an unknown file";
}

/* What this library, or one that it links, defines. A function's address would not do: in a program
 * that is not position-independent, that can be a stub of the program's. */
static const void *own_definition(const char *name)
{
    void *self = dlopen(file_of(&px_job), RTLD_LAZY | RTLD_NOLOAD);
    if (!self)
        return NULL;
    const void *own = dlsym(self, name);
    dlclose(self);
    return own;
}

void *px_next_definition(const char *name)
{
    const void *own = own_definition(name);
    void *found = NULL;
    char *path;
    /* Object 0 is the program. */
    for (size_t i = 1; !found && (path = path_of_object(i)); i++) {
        void *object = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
        if (object) {
            found = dlsym(object, name);
            found = found == own ? NULL : found;
            dlclose(object);
        }
        free(path);
    }
    return found;
}

void px_refuse_other_mpi(void)
{
    /* Every MPI defines this, and no tool or Fortran binding does. */
    static const char mark[] = "PMPI_Comm_rank";
    const void *own = own_definition(mark);
    const void *other = own ? px_next_definition(mark) : NULL;
    if (!other)
        return;
    if (px_job_is_first_process())
        fprintf(stderr,
                "pexch: %s uses the MPI in %s, but libpexch-mpi was built with the one in %s. "
                "Build pexch with the program's MPI: ./configure MPICC=...\n",
                program_invocation_short_name, file_of(other), file_of(own));
    else
        sleep(2); /* or the launcher might end the first process before it has spoken */
    _exit(EXIT_FAILURE);
}

bool px_has_gpu_runtime(void)
{
    static const char *const runtimes[] = {"/libcuda.so", "/libcudart", "/libamdhip64",
                                           "/libhsa-runtime64", "/libze_loader"};
    bool found = false;
    char *path;
    for (size_t i = 0; !found && (path = path_of_object(i)); i++) {
        for (size_t k = 0; k < sizeof runtimes / sizeof *runtimes; k++)
            found |= strstr(path, runtimes[k]) != NULL;
        free(path);
    }
    return found;
}
