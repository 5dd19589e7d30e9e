add_executable(keyfold_command console.cpp main.cpp print_table.cpp session.cpp)
target_compile_definitions(keyfold_command PRIVATE KEYFOLD_VERSION="${PROJECT_VERSION}")
keyfold_own_target(keyfold_command)
target_link_libraries(keyfold_command PRIVATE keyfold_words)
set_target_properties(keyfold_command PROPERTIES
                      OUTPUT_NAME keyfold RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/apps)
