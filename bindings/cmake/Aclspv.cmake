# Compiles OpenCL C kernels as part of a CMake build.
#
#   aclspv_add_kernels(<target> SOURCES <file>... [OPTIONS <option>...] [EMIT c-header|spv])
#
# Each NAME.cl becomes NAME.spv.h, which <target> can include. With EMIT spv, it becomes NAME.spv and NAME.json.
# Two files of one name cannot go to one target. The call may stand in any folder of the project.
# They go to the folder <target>-kernels of the build tree, and are made again when the source, a file that it
# includes, the options or the compiler change. Relative paths start from the current source folder.
#
# ACLSPV_EXECUTABLE names the compiler, which is otherwise looked for on the PATH.
# Where the C interface is found (ACLSPV_C_LIBRARY), it is the target aclspv::c.

include_guard(GLOBAL)
cmake_policy(VERSION 3.20)

find_program(ACLSPV_EXECUTABLE aclspv REQUIRED)

get_filename_component(_aclspv_folder "${ACLSPV_EXECUTABLE}" DIRECTORY)
# On Windows this finds the import library, which cargo calls aclspv_c.dll.lib.
find_library(ACLSPV_C_LIBRARY NAMES aclspv_c.dll aclspv_c HINTS "${_aclspv_folder}")
find_path(ACLSPV_C_INCLUDE_DIR aclspv_compiler.h HINTS "${CMAKE_CURRENT_LIST_DIR}/../c/include")
if(ACLSPV_C_LIBRARY AND ACLSPV_C_INCLUDE_DIR)
  add_library(aclspv::c SHARED IMPORTED GLOBAL)
  set_target_properties(aclspv::c PROPERTIES
    IMPORTED_LOCATION "${ACLSPV_C_LIBRARY}"
    IMPORTED_NO_SONAME TRUE
    INTERFACE_INCLUDE_DIRECTORIES "${ACLSPV_C_INCLUDE_DIR}")
  if(WIN32)
    get_filename_component(_aclspv_folder "${ACLSPV_C_LIBRARY}" DIRECTORY)
    set_target_properties(aclspv::c PROPERTIES
      IMPORTED_IMPLIB "${ACLSPV_C_LIBRARY}"
      IMPORTED_LOCATION "${_aclspv_folder}/aclspv_c.dll")
  endif()
endif()

function(aclspv_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EMIT" "SOURCES;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES OR NOT "${arg_EMIT}" MATCHES "^(c-header|spv)?$")
    message(FATAL_ERROR "usage: aclspv_add_kernels(<target> SOURCES <file>... [OPTIONS <option>...] [EMIT c-header|spv])")
  endif()

  get_target_property(folder ${target} BINARY_DIR)
  string(APPEND folder "/${target}-kernels")
  file(MAKE_DIRECTORY "${folder}")
  set(all_outputs "")
  foreach(source IN LISTS arg_SOURCES)
    get_filename_component(source "${source}" ABSOLUTE)
    get_filename_component(name "${source}" NAME_WLE)
    if(arg_EMIT STREQUAL "spv")
      set(outputs "${folder}/${name}.spv" "${folder}/${name}.json")
      set(form --reflect "${folder}/${name}.json")
    else()
      set(outputs "${folder}/${name}.spv.h")
      set(form --emit c-header --prefix "${name}")
    endif()
    list(GET outputs 0 output)
    get_target_property(taken ${target} ACLSPV_OUTPUTS)
    if(output IN_LIST taken)
      message(FATAL_ERROR "aclspv_add_kernels: ${target} already has kernels called '${name}'; rename ${source}")
    endif()
    set_property(TARGET ${target} APPEND PROPERTY ACLSPV_OUTPUTS "${output}")
    # CMake reads a depfile's relative paths from the build folder, so include folders must be absolute.
    _aclspv_absolute_options(options ${arg_OPTIONS})
    add_custom_command(
      OUTPUT ${outputs}
      COMMAND "${ACLSPV_EXECUTABLE}" compile "${source}" -o "${output}" ${form} -MD -MF "${output}.d" ${options}
      DEPENDS "${source}" "${ACLSPV_EXECUTABLE}"
      DEPFILE "${output}.d"
      COMMENT "Compiling kernels of ${name}"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND all_outputs ${outputs})
  endforeach()
  # A command runs only for a target of its own folder, which <target> need not be.
  string(MD5 step "${all_outputs}")
  string(SUBSTRING "${step}" 0 8 step)
  add_custom_target(${target}-kernels-${step} DEPENDS ${all_outputs})
  add_dependencies(${target} ${target}-kernels-${step})
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()

# Gives the options with the paths of -I, -include and a --target file made absolute.
function(_aclspv_absolute_options result)
  set(options "")
  set(previous "")
  foreach(option IN LISTS ARGN)
    if(previous MATCHES "^(-I|-include)$" OR option MATCHES "^[^-].*\\.toml$")
      get_filename_component(option "${option}" ABSOLUTE)
    elseif(option MATCHES "^-I([^$].*)")
      get_filename_component(option "${CMAKE_MATCH_1}" ABSOLUTE)
      string(PREPEND option -I)
    endif()
    list(APPEND options "${option}")
    set(previous "${option}")
  endforeach()
  set(${result} "${options}" PARENT_SCOPE)
endfunction()
