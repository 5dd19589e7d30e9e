keyfold_test_program(test_dynamic SOURCES reducer.cpp stage.cpp LIBRARIES keyfold_dynamic)
keyfold_test(dynamic COMMAND test_dynamic --gtest_brief=1)
