# The public headers without Kokkos, so that sources which need none never go through nvcc.
add_library(keyfold_headers INTERFACE)
target_include_directories(keyfold_headers INTERFACE
                           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(keyfold_headers INTERFACE cxx_std_20)

# Settings for a target of our own. All are private: none reaches a user's code.
function(keyfold_own_target target)
  target_link_libraries(${target} PRIVATE keyfold_headers)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    target_compile_options(${target} PRIVATE -Wall -Wextra
                           $<$<BOOL:${KEYFOLD_WARNINGS_AS_ERRORS}>:-Werror>
                           $<$<BOOL:${KEYFOLD_NATIVE}>:-march=native>)
  endif()
endfunction()
