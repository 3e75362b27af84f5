#include "tools/common/mpi_name.h"

#include <ctype.h>
#include <mpi.h>
#include <stddef.h>
#include <string.h>

px_mpi_name px_mpi_in_use(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    MPI_Get_library_version(version, &length);

    /* The libraries go on for many lines, and align them with blanks. */
    px_mpi_name name = {""};
    size_t used = 0;
    size_t end = strcspn(version, ",\n");
    for (size_t i = 0; i < end && used + 1 < sizeof name.text; i++) {
        if (!isspace((unsigned char)version[i]))
            name.text[used++] = version[i];
        else if (!isspace((unsigned char)version[i + 1]))
            name.text[used++] = ' ';
    }
    return name;
}
