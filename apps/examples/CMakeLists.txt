# keyfold_example(<prefix> <source> <part>) builds the target <prefix>_<name>, if there is that part.
function(keyfold_example prefix source part)
  if(TARGET keyfold::${part} AND NOT source IN_LIST keyfold_unchanged_examples)
    cmake_path(GET source STEM name)
    add_executable(${prefix}_${name} ${source})
    keyfold_own_target(${prefix}_${name})
    keyfold_optimise_lightly(${prefix}_${name})
    target_link_libraries(${prefix}_${name} PRIVATE keyfold::${part})
    set_target_properties(${prefix}_${name} PROPERTIES OUTPUT_NAME ${name})
  endif()
endfunction()

# The tests also build the first release's examples, from a folder of their own, but for those in
# `keyfold_unchanged_examples`.
function(keyfold_examples prefix folder)
  keyfold_example(${prefix} ${folder}/deposit.cpp keyfold)
  keyfold_example(${prefix} ${folder}/own_operator.cpp keyfold)
  keyfold_example(${prefix} ${folder}/halos.cpp hdf5)
  keyfold_example(${prefix} ${folder}/assembly.cpp sparse)
  keyfold_example(${prefix} ${folder}/from_c.c c)
  keyfold_example(${prefix} ${folder}/from_fortran.f90 fortran)
endfunction()

keyfold_examples(example ${CMAKE_CURRENT_SOURCE_DIR})
keyfold_example(example by_key.cpp keyfold)
keyfold_example(example plan.cpp keyfold)
keyfold_example(example segments.cpp keyfold)
keyfold_example(example molecules.cpp mpi)
keyfold_example(example spectral_elements.cpp mpi)
