#include "tools/common/problem.h"

#include <stdarg.h>
#include <stdio.h>

bool px_problem_set(px_problem *problem, const char *format, ...)
{
    if (problem->text[0] != '\0')
        return false;
    va_list values;
    va_start(values, format);
    vsnprintf(problem->text, sizeof problem->text, format, values);
    va_end(values);
    return false;
}
