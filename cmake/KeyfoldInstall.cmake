# Installs what keyfold_part does not, and describes the .deb and the tarball to CPack.
include(CMakePackageConfigHelpers)

foreach(fact IN ITEMS parts hdf5_series hdf5_is_parallel)
  get_property(keyfold_${fact} GLOBAL PROPERTY keyfold_${fact})
endforeach()
configure_file(cmake/keyfoldConfig.cmake.in package/keyfoldConfig.cmake @ONLY)
write_basic_package_version_file(package/keyfoldConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/keyfoldConfig.cmake
              ${PROJECT_BINARY_DIR}/package/keyfoldConfigVersion.cmake cmake/KeyfoldKokkos.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/keyfold)

install(DIRECTORY include/keyfold TYPE INCLUDE)
set(keyfold_documents ${CMAKE_INSTALL_DATAROOTDIR}/doc/keyfold)
install(FILES LICENSE README.md DESTINATION ${keyfold_documents} OPTIONAL)
install(DIRECTORY docs DESTINATION ${keyfold_documents})
# The manual links to these.
install(DIRECTORY apps/examples DESTINATION ${keyfold_documents}/apps PATTERN CMakeLists.txt EXCLUDE)
install(FILES include/keyfold/keyfold.h DESTINATION ${keyfold_documents}/include/keyfold)
install(DIRECTORY inputs DESTINATION ${keyfold_documents}
        FILES_MATCHING PATTERN *.h5 PATTERN *.nc PATTERN *.md)

if(KEYFOLD_BUILD_COMMAND)
  # On a cluster, Kokkos, MPI and HDF5 lie where the loader does not look.
  set_target_properties(keyfold_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS keyfold_command)
  install(FILES apps/keyfold/keyfold.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES apps/keyfold/completion.bash RENAME keyfold
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git" "^${PROJECT_SOURCE_DIR}/build")
set(CPACK_PACKAGE_CONTACT "The keyfold developers")
set(CPACK_PACKAGE_DESCRIPTION "A C++ library, with C and Fortran interfaces, and a command that
reduce and scan arrays by key, on CPUs and GPUs and across MPI ranks.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
if(KEYFOLD_NATIVE)
  # It may not run on another processor, and must not pass for a package that does.
  set(CPACK_PACKAGE_VERSION ${PROJECT_VERSION}+native)
endif()

if(EXISTS /etc/debian_version)
  list(APPEND CPACK_GENERATOR DEB)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # Another MPI's launcher would start copies that each take themselves for the only rank.
  if(MPI_CXX_LIB_NAMES MATCHES mpich)
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS mpich)
    set(keyfold_mpi_flavour mpich)
  else()
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openmpi-bin)
    set(keyfold_mpi_flavour openmpi)
  endif()
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libtrilinos-kokkos-dev | libkokkos-dev, \
lib${keyfold_mpi_flavour}-dev, libhdf5-${keyfold_mpi_flavour}-dev | libhdf5-dev, \
libtrilinos-kokkos-kernels-dev, libblosc-dev, libdeflate-dev, liblz4-dev, liblzf-dev, libzstd-dev")
endif()
include(CPack)
