if(KEYFOLD_BUILD_COMMAND)
  add_subdirectory(keyfold command) # apps/keyfold in the build is the program
  add_subdirectory(study)
endif()

if(KEYFOLD_BUILD_BENCHMARK)
  add_subdirectory(bench)
endif()
