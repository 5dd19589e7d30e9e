keyfold_test_program(test_mpi SOURCES transport.cpp LIBRARIES test_mpi_main)
keyfold_mpi_test(mpi test_mpi)
