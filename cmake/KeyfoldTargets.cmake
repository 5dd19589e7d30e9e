# The public headers without Kokkos, so that sources which need none never go through nvcc.
add_library(keyfold_headers INTERFACE)
target_include_directories(keyfold_headers INTERFACE
                           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(keyfold_headers INTERFACE cxx_std_20)
if(KEYFOLD_PORTABLE_KERNELS) # all of a program's sources must agree on it
  target_compile_definitions(keyfold_headers INTERFACE KEYFOLD_PORTABLE_KERNELS)
endif()

# The compilers that take GCC's flags. Intel's is built on Clang.
set(keyfold_like_gcc "GNU|Clang|IntelLLVM")

# Settings for a target of our own. All are private: none reaches a user's code.
function(keyfold_own_target target)
  target_link_libraries(${target} PRIVATE keyfold_headers)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  set(flags -Wall -Wextra $<$<BOOL:${KEYFOLD_WARNINGS_AS_ERRORS}>:-Werror>
            $<$<BOOL:${KEYFOLD_NATIVE}>:-march=native>)
  foreach(language IN ITEMS C CXX Fortran)
    if(CMAKE_${language}_COMPILER_ID MATCHES "^(GNU|Clang|AppleClang)$" OR
       (CMAKE_${language}_COMPILER_ID STREQUAL IntelLLVM AND NOT language STREQUAL Fortran))
      target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:${flags}>")
    endif()
    # By default, Intel's compilers reorder sums and flush subnormal numbers to zero.
    if(CMAKE_${language}_COMPILER_ID STREQUAL IntelLLVM)
      target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:${language}>:-fp-model=precise>)
      target_link_options(${target} PRIVATE $<$<LINK_LANGUAGE:${language}>:-fp-model=precise>)
    endif()
  endforeach()
  # Some sources refine that with -ffp-contract.
  target_compile_options(${target} PRIVATE
                         $<$<COMPILE_LANG_AND_ID:CXX,IntelLLVM>:-Wno-overriding-option>)
endfunction()

# A target that is built for any machine chooses its vector instructions at run time.
function(keyfold_choose_vectors target)
  if(NOT KEYFOLD_NATIVE)
    target_compile_definitions(${target} PRIVATE KEYFOLD_CHOOSE_VECTORS)
  endif()
endfunction()

# Compiles a target's sources in units of so many (0: all), which then parse their headers and
# instantiate their kernels once. CMAKE_UNITY_BUILD=OFF gives each file a command of its own.
function(keyfold_build_in_units target sources_each)
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${sources_each})
  endif()
endfunction()

# keyfold_part(<name> <target> [DETAIL <target>...]) offers a target to users as keyfold::<name>.
# DETAIL lists those of our targets that it needs and no earlier part does.
function(keyfold_part name target)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" DETAIL)
  add_library(keyfold::${name} ALIAS ${target})
  set_property(GLOBAL APPEND PROPERTY keyfold_parts ${name})
  foreach(each IN LISTS target arg_DETAIL)
    string(REPLACE keyfold_ detail_ exported ${each})
    set_target_properties(${each} PROPERTIES EXPORT_NAME ${exported})
    get_target_property(type ${each} TYPE)
    if(type STREQUAL STATIC_LIBRARY)
      # They may go into a user's shared library. A subproject builds only what is linked.
      set_target_properties(${each} PROPERTIES POSITION_INDEPENDENT_CODE ON)
      target_compile_options(${each} PRIVATE
                             $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-semantic-interposition>)
      if(NOT PROJECT_IS_TOP_LEVEL AND NOT KEYFOLD_INSTALL)
        set_target_properties(${each} PROPERTIES EXCLUDE_FROM_ALL ON)
      endif()
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  if(KEYFOLD_INSTALL)
    install(TARGETS ${target} ${arg_DETAIL} EXPORT keyfold-${name})
    install(EXPORT keyfold-${name} NAMESPACE keyfold::
            DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/keyfold)
  endif()
endfunction()
