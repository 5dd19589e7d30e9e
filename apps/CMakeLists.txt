if(KEYFOLD_BUILD_COMMAND)
endif()

if(KEYFOLD_BUILD_BENCHMARK)
  add_subdirectory(bench)
endif()
