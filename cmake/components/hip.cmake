# kernsel::hip gives host code HIP's headers and runtime, and kernsel_add_kernels compiles kernels.
set(KERNSEL_HIP_PLATFORM amd CACHE STRING "The platform of kernsel::hip: amd or nvidia")
set_property(CACHE KERNSEL_HIP_PLATFORM PROPERTY STRINGS amd nvidia)

# HIP's own CMake package stops the configuration when a part of ROCm is absent, and has no NVIDIA
# platform before HIP 6.
set(kernsel_hip_hints ${ROCM_PATH} ENV ROCM_PATH ENV HIP_PATH)
find_path(KERNSEL_HIP_INCLUDE hip/hip_runtime_api.h
          HINTS ${kernsel_hip_hints} PATHS /opt/rocm PATH_SUFFIXES include)

if(KERNSEL_HIP_PLATFORM STREQUAL "nvidia")
  find_package(CUDAToolkit QUIET)
  kernsel_component(hip
    PACKAGES libamdhip64-dev nvidia-cuda-toolkit
    NEEDS kernsel_kernsel_FOUND KERNSEL_HIP_INCLUDE CUDAToolkit_FOUND
    LINKS kernsel::kernsel CUDA::cudart_static
    INCLUDES "${KERNSEL_HIP_INCLUDE}"
    DEFINITIONS __HIP_PLATFORM_NVIDIA__)
elseif(KERNSEL_HIP_PLATFORM STREQUAL "amd")
  find_library(KERNSEL_HIP_LIBRARY amdhip64
               HINTS ${kernsel_hip_hints} PATHS /opt/rocm PATH_SUFFIXES lib)
  kernsel_component(hip
    PACKAGES libamdhip64-dev
    NEEDS kernsel_kernsel_FOUND KERNSEL_HIP_INCLUDE KERNSEL_HIP_LIBRARY
    LINKS kernsel::kernsel "${KERNSEL_HIP_LIBRARY}"
    INCLUDES "${KERNSEL_HIP_INCLUDE}"
    DEFINITIONS __HIP_PLATFORM_AMD__)
else()
  message(FATAL_ERROR "KERNSEL_HIP_PLATFORM is '${KERNSEL_HIP_PLATFORM}', and must be amd or nvidia")
endif()

if(KERNSEL_HIP_PLATFORM STREQUAL "nvidia")
  find_program(KERNSEL_HIP_COMPILER nvcc HINTS "${CUDAToolkit_BIN_DIR}")
  set(KERNSEL_HIP_ARCHITECTURES sm_80 sm_90 CACHE STRING "What kernsel_add_kernels compiles for")
else()
  find_program(KERNSEL_HIP_COMPILER hipcc HINTS ${kernsel_hip_hints} PATHS /opt/rocm PATH_SUFFIXES bin)
  set(KERNSEL_HIP_ARCHITECTURES gfx90a gfx1030 CACHE STRING "What kernsel_add_kernels compiles for")
endif()
set(KERNSEL_HIP_FLAGS -O3 CACHE STRING "A list of further options for KERNSEL_HIP_COMPILER")

# kernsel_add_kernels(TARGET file...) compiles HIP sources with KERNSEL_HIP_COMPILER, using the
# target's include folders and definitions, and links them into it. Its other sources keep the
# project's own compiler. Call it in the folder that defines the target.
function(kernsel_add_kernels target)
  if(NOT TARGET kernsel::hip)
    message(FATAL_ERROR "${target} needs kernsel::hip: install HIP (libamdhip64-dev), or set ROCM_PATH")
  endif()
  if(NOT KERNSEL_HIP_COMPILER)
    message(FATAL_ERROR "${target} needs hipcc, or nvcc on NVIDIA's platform: set KERNSEL_HIP_COMPILER")
  endif()
  if(KERNSEL_HIP_PLATFORM STREQUAL "nvidia")
    list(TRANSFORM KERNSEL_HIP_ARCHITECTURES REPLACE "^sm_(.+)$" "-gencode=arch=compute_\\1,code=sm_\\1"
         OUTPUT_VARIABLE options)
    list(APPEND options -x cu -Xcompiler=-fPIC)
  else()
    list(TRANSFORM KERNSEL_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE options)
    list(APPEND options -x hip -fPIC)
  endif()
  # Naming /usr/include would put it ahead of the C++ library's own headers.
  if(NOT KERNSEL_HIP_INCLUDE STREQUAL "/usr/include")
    list(APPEND options -isystem "${KERNSEL_HIP_INCLUDE}")
  endif()
  set(includes "$<FILTER:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,EXCLUDE,^(/usr/include)?$>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source FILENAME name)
    string(SHA1 hash "${source}")
    string(SUBSTRING "${hash}" 0 8 hash)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${target}.${hash}.${name}.o")
    add_custom_command(OUTPUT "${object}"
      COMMAND "${KERNSEL_HIP_COMPILER}" -std=c++17 ${options} ${KERNSEL_HIP_FLAGS}
              "$<$<BOOL:${includes}>:-I$<JOIN:${includes},;-I>>" "-D$<JOIN:${definitions},;-D>"
              -MD -MF "${object}.d" -c "${source}" -o "${object}"
      DEPENDS "${source}" DEPFILE "${object}.d" COMMAND_EXPAND_LISTS VERBATIM
      COMMENT "Compiling the kernels of ${name}")
    target_sources(${target} PRIVATE "${object}")
  endforeach()
  target_link_libraries(${target} PRIVATE kernsel::hip)
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()
