cmake_minimum_required(VERSION 3.20)
project(example C)

set(ACLSPV_CMAKE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/../../bindings/cmake" CACHE PATH "The folder of Aclspv.cmake")
include("${ACLSPV_CMAKE_DIR}/Aclspv.cmake")

# Kernels compiled with the program.
add_executable(ahead ahead.c)
aclspv_add_kernels(ahead SOURCES scale.cl OPTIONS -I include --target vulkan1.1)

# Kernels compiled while it runs.
if(TARGET aclspv::c)
  add_executable(just_in_time just_in_time.c)
  target_link_libraries(just_in_time PRIVATE aclspv::c)
endif()
