execute_process(COMMAND ${CMAKE_COMMAND} --build ${BUILD} --target test_reproducible_refused
                RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
foreach(message "a product of floats" "periodic statistics" "Reproducible cannot vouch"
                "Reproducible does not scan" "Reproducible needs IEEE")
  if(status EQUAL 0 OR NOT output MATCHES "error[^\n]*keyfold: ${message}")
    message(FATAL_ERROR "The compiler did not say '${message}':\n${output}")
  endif()
endforeach()
