find_package(Python3 REQUIRED)
set(here "${CMAKE_CURRENT_SOURCE_DIR}")

foreach(route install CPack add_subdirectory FetchContent)
  add_test(NAME Consumer.${route}
           COMMAND bash "${here}/consume" ${route} "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}")
  set_tests_properties(Consumer.${route} PROPERTIES LABELS project)
endforeach()
add_test(NAME Consumer.Compiled COMMAND Python3::Interpreter "${here}/check_cmake.py" "${PROJECT_BINARY_DIR}" Compiled)
set(installing Consumer.Compiled)
if(TARGET kernsel::hip AND KERNSEL_HIP_COMPILER AND KERNSEL_HIP_PLATFORM STREQUAL "amd")
  add_test(NAME Consumer.Kernels COMMAND Python3::Interpreter "${here}/check_cmake.py" "${PROJECT_BINARY_DIR}" Kernels)
  list(APPEND installing Consumer.Kernels)
endif()
# They write the build tree's install manifest.
set_tests_properties(Consumer.install Consumer.CPack ${installing} PROPERTIES RESOURCE_LOCK install LABELS project)
set_tests_properties(Consumer.CPack Consumer.FetchContent PROPERTIES ENVIRONMENT CXX=clang++)

# Not built here, but known to the linter.
add_library(consumer_sources OBJECT EXCLUDE_FROM_ALL consumer/main.cpp consumer/smoke.cpp)
target_link_libraries(consumer_sources PRIVATE kernsel::kernsel)
kernsel_embed_library(consumer_sources shipped_library ../samples/library_v1.kernsel)

add_library(header_only_object OBJECT header_only.cpp)
target_link_libraries(header_only_object PUBLIC kernsel::autotune kernsel::formats)
target_compile_options(header_only_object PRIVATE ${KERNSEL_WARNINGS} -fno-sanitize=all)
add_executable(header_only $<TARGET_OBJECTS:header_only_object>)
# The targets would bring the compiled bodies, which other programs here use.
target_link_libraries(header_only PRIVATE $<TARGET_OBJECTS:header_only_object> fmt::fmt SQLite::SQLite3 Threads::Threads ${CMAKE_DL_LIBS})
add_test(NAME HeaderOnly.LinksAndTunes COMMAND header_only)
add_test(NAME Engines.WrongSignatures
         COMMAND Python3::Interpreter "${here}/wrong_signatures.py" g++ "-I${PROJECT_SOURCE_DIR}/include")
set_tests_properties(HeaderOnly.LinksAndTunes Engines.WrongSignatures PROPERTIES LABELS project)

foreach(rule layers docs links api)
  add_test(NAME Sources.${rule} COMMAND Python3::Interpreter -B "${here}/check_sources.py" ${rule})
  set_tests_properties(Sources.${rule} PROPERTIES LABELS project)
endforeach()

set(folders ${MPI_CXX_INCLUDE_DIRS} ${MPI_C_INCLUDE_DIRS} ${CUDAToolkit_INCLUDE_DIRS})
list(REMOVE_ITEM folders "")
list(TRANSFORM folders PREPEND -isystem)
# Without their bodies, which the builds compile.
add_test(NAME Headers.CompileAlone
         COMMAND Python3::Interpreter "${here}/compile_headers.py" g++ ${KERNSEL_WARNINGS}
                 -DKERNSEL_DETAIL_COMPILED -Werror -D__HIP_PLATFORM_AMD__ -DOMPI_SKIP_MPICXX ${folders})
# It takes longest, so it starts first.
set_tests_properties(Headers.CompileAlone PROPERTIES LABELS project COST 1000)
