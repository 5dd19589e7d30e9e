# FindHDF5 fails on a library that is not called libhdf5, such as Debian's libhdf5_openmpi, unless
# this is defined. It only places the target hdf5::hdf5, which we do not use.
if(NOT DEFINED HDF5_C_LIBRARY)
  set(HDF5_C_LIBRARY "")
endif()
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)

# Only HDF5's serial interface is used, so either flavour will do. A parallel one's header wants MPI's.
add_library(keyfold_hdf5_library INTERFACE)
target_link_libraries(keyfold_hdf5_library INTERFACE HDF5::HDF5)
if(HDF5_IS_PARALLEL)
  find_package(MPI REQUIRED COMPONENTS CXX)
  target_link_libraries(keyfold_hdf5_library INTERFACE MPI::MPI_CXX)
endif()

# A filter whose codec is not found is left to HDF5 and its plugins.
add_library(keyfold_codecs INTERFACE)
function(keyfold_find_codec name header)
  string(TOUPPER ${name} upper)
  find_path(KEYFOLD_${upper}_INCLUDE_DIR ${header} PATH_SUFFIXES lib${name})
  find_library(KEYFOLD_${upper}_LIBRARY ${name})
  mark_as_advanced(KEYFOLD_${upper}_INCLUDE_DIR KEYFOLD_${upper}_LIBRARY)
  if(KEYFOLD_${upper}_INCLUDE_DIR AND KEYFOLD_${upper}_LIBRARY)
    target_include_directories(keyfold_codecs SYSTEM INTERFACE
                               $<BUILD_INTERFACE:${KEYFOLD_${upper}_INCLUDE_DIR}>)
    target_link_libraries(keyfold_codecs INTERFACE ${KEYFOLD_${upper}_LIBRARY})
    target_compile_definitions(keyfold_codecs INTERFACE KEYFOLD_HAVE_${upper})
  else()
    message(STATUS "keyfold: lib${name} was not found; its filter is left to HDF5 and its plugins")
  endif()
endfunction()
keyfold_find_codec(deflate libdeflate.h)
keyfold_find_codec(zstd zstd.h)
keyfold_find_codec(lz4 lz4.h)
keyfold_find_codec(lzf lzf.h)
keyfold_find_codec(blosc blosc.h)

add_library(keyfold_hdf5 STATIC
            box_writer.cpp input.cpp inspect.cpp library.cpp names.cpp output_file.cpp
            own_writes.cpp source.cpp survey.cpp times.cpp types.cpp
            detail/check_output.cpp detail/layout.cpp detail/reader.cpp detail/reader_values.cpp
            detail/reconcile.cpp
            detail/base/boxes.cpp detail/base/convert.cpp detail/base/handle.cpp
            detail/base/thread_pool.cpp detail/base/values.cpp
            detail/meaning/categories.cpp detail/meaning/caveats.cpp detail/meaning/cf.cpp
            detail/meaning/conventions.cpp detail/meaning/meaning.cpp detail/meaning/netcdf.cpp
            detail/meaning/time_conversion.cpp detail/meaning/virtual_sources.cpp
            detail/objects/attributes.cpp detail/objects/field.cpp detail/objects/file.cpp
            detail/objects/global_heap.cpp detail/objects/locate.cpp detail/objects/stamp.cpp
            detail/objects/string_heap.cpp
            detail/storage/chunks.cpp detail/storage/codecs.cpp detail/storage/dataset.cpp
            detail/storage/external.cpp detail/storage/filters.cpp detail/storage/lattice.cpp
            detail/storage/mappings.cpp detail/storage/member_cache.cpp detail/storage/storage.cpp
            detail/storage/virtual.cpp detail/storage/read_memory.cpp
            detail/dimension_scales.cpp lookup.cpp pending_file.cpp)
keyfold_own_target(keyfold_hdf5)
target_link_libraries(keyfold_hdf5 PUBLIC keyfold_headers PRIVATE keyfold_hdf5_library keyfold_codecs)

keyfold_build_in_units(keyfold_hdf5 15)

# Unpacked values must have the same bits with and without fused multiply-add.
if(CMAKE_CXX_COMPILER_ID MATCHES "${keyfold_like_gcc}")
  target_compile_options(keyfold_hdf5 PRIVATE -ffp-contract=off)
endif()

# As a plain flag, so that the installed package need not find it again.
find_package(Threads REQUIRED)
target_link_libraries(keyfold_hdf5 PRIVATE ${CMAKE_THREAD_LIBS_INIT})

# What the installed package has to find again.
string(REGEX MATCH "^[0-9]+\\.[0-9]+" series "${HDF5_VERSION}")
set_property(GLOBAL PROPERTY keyfold_hdf5_series "${series}")
set_property(GLOBAL PROPERTY keyfold_hdf5_is_parallel "${HDF5_IS_PARALLEL}")
