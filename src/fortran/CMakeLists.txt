set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
set(installed_modules ${CMAKE_INSTALL_LIBDIR}/keyfold/fortran)

add_library(keyfold_fortran STATIC bindings.f90 handles.f90 operations.f90 shared_ids.f90
            sparse.f90 keyfold.F90)
keyfold_own_target(keyfold_fortran)
target_compile_options(keyfold_fortran PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-std=f2008>)
set_target_properties(keyfold_fortran PROPERTIES Fortran_MODULE_DIRECTORY ${modules})
target_include_directories(keyfold_fortran INTERFACE $<BUILD_INTERFACE:${modules}>
                           $<INSTALL_INTERFACE:${installed_modules}>)
target_link_libraries(keyfold_fortran PRIVATE keyfold::c)
keyfold_part(fortran keyfold_fortran)
if(KEYFOLD_INSTALL)
  install(DIRECTORY ${modules}/ DESTINATION ${installed_modules} FILES_MATCHING PATTERN *.mod)
endif()
