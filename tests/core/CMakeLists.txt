keyfold_test_program(test_core SOURCES operators.cpp LIBRARIES test_main)
keyfold_test(core COMMAND test_core --gtest_brief=1 LABELS core)

add_custom_target(test_core_all DEPENDS test_core)
