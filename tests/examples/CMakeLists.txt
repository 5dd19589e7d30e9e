add_subdirectory(${PROJECT_SOURCE_DIR}/apps/examples ${PROJECT_BINARY_DIR}/apps/examples)

function(keyfold_example_prints prefix name line)
  if(TARGET ${prefix}_${name})
    keyfold_test(${prefix}.${name} COMMAND sh -c "out=$(\"$0\") && echo \"$out\" | grep -Fx \"$1\""
                                           $<TARGET_FILE:${prefix}_${name}> "${line}")
  endif()
endfunction()

# Runs what keyfold_examples(<prefix> ...) has built.
function(keyfold_test_examples prefix)
  keyfold_example_prints(${prefix} deposit "charge on the mesh: 50000")
  keyfold_example_prints(${prefix} own_operator "2 rays: 2.75, 8")
  keyfold_example_prints(${prefix} assembly "3001 entries, forces -1.5, 0, 1.5")
  keyfold_example_prints(${prefix} from_c "density -3 0 7, maxima 5 9")
  keyfold_example_prints(${prefix} from_fortran "momentum 6 60 0 0 4 40")
  if(TARGET ${prefix}_halos)
    keyfold_test(${prefix}.halos
                 COMMAND ${KEYFOLD_TEST_PYTHON} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/halos.py
                         ${PROJECT_SOURCE_DIR}/inputs/halos.h5 ${MPIEXEC_EXECUTABLE}
                         ${MPIEXEC_NUMPROC_FLAG} 2 ${MPIEXEC_PREFLAGS}
                         $<TARGET_FILE:${prefix}_halos>)
  endif()
endfunction()

# The test example.tutorial holds the others to the output that the tutorial shows.
keyfold_test_examples(example)
