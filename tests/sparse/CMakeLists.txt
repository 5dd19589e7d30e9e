keyfold_test_program(test_sparse SOURCES sparse.cpp LIBRARIES test_main keyfold::sparse)
keyfold_optimise_lightly(test_sparse)
keyfold_test(sparse COMMAND test_sparse --gtest_brief=1)
