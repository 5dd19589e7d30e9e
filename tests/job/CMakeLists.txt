keyfold_test_program(test_job SOURCES layout.cpp numbers.cpp LIBRARIES keyfold_job GTest::gtest_main)
keyfold_test(job COMMAND test_job --gtest_brief=1)
