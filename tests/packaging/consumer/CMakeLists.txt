# A user's project such as: cmake -DLANGUAGE=C -DSOURCE=ring.c -DWANTED=1.0
cmake_minimum_required(VERSION 3.13)
project(ring ${LANGUAGE})

find_package(pexch ${WANTED} REQUIRED)
add_executable(ring ${SOURCE})
if(SOURCE MATCHES "f90$")
    target_link_libraries(ring PRIVATE pexch::fortran)
else()
    target_link_libraries(ring PRIVATE pexch::pexch)
endif()
