find_package(CLI11 REQUIRED)

add_library(keyfold_words STATIC arguments.cpp cut_values.cpp launch.cpp)
keyfold_own_target(keyfold_words)
target_link_libraries(keyfold_words PUBLIC keyfold_job PRIVATE CLI11::CLI11)
