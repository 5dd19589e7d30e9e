add_subdirectory(${PROJECT_SOURCE_DIR}/apps/examples ${PROJECT_BINARY_DIR}/apps/examples)

function(keyfold_example_prints name line)
  if(TARGET example_${name})
    keyfold_test(example.${name} COMMAND sh -c "out=$(\"$0\") && echo \"$out\" | grep -Fx \"$1\""
                                         $<TARGET_FILE:example_${name}> "${line}")
  endif()
endfunction()

keyfold_example_prints(deposit "charge on the mesh: 50000")
keyfold_example_prints(own_operator "2 rays: 2.75, 8")
keyfold_example_prints(assembly "3001 entries, forces -1.5, 0, 1.5")
keyfold_example_prints(from_c "density -3 0 7, maxima 5 9")
keyfold_example_prints(from_fortran "momentum 6 60 0 0 4 40")

if(TARGET example_halos)
  keyfold_test(example.halos
               COMMAND ${KEYFOLD_TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/halos.py
                       ${PROJECT_SOURCE_DIR}/inputs/halos.h5 ${MPIEXEC_EXECUTABLE}
                       ${MPIEXEC_NUMPROC_FLAG} 2 ${MPIEXEC_PREFLAGS} $<TARGET_FILE:example_halos>)
endif()
