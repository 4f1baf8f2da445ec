# kernsel::rtc adds hipRTC to kernsel::hip, for <kernsel/runtime/hip_rtc.hpp>.
if(KERNSEL_HIP_PLATFORM STREQUAL "nvidia")
  find_path(KERNSEL_RTC_INCLUDE nvrtc.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(KERNSEL_RTC_LIBRARY nvrtc HINTS "${CUDAToolkit_LIBRARY_DIR}")
  kernsel_component(rtc
    PACKAGES libamdhip64-dev nvidia-cuda-toolkit
    NEEDS kernsel_hip_FOUND KERNSEL_RTC_INCLUDE KERNSEL_RTC_LIBRARY
    LINKS kernsel::hip "${KERNSEL_RTC_LIBRARY}" CUDA::cuda_driver
    INCLUDES "${KERNSEL_RTC_INCLUDE}")
else()
  # Early releases of HIP have hipRTC inside the runtime's library.
  get_filename_component(kernsel_hip_folder "${KERNSEL_HIP_LIBRARY}" DIRECTORY)
  find_library(KERNSEL_RTC_LIBRARY NAMES hiprtc amdhip64 HINTS "${kernsel_hip_folder}")
  kernsel_component(rtc
    PACKAGES libamdhip64-dev
    NEEDS kernsel_hip_FOUND KERNSEL_RTC_LIBRARY
    LINKS kernsel::hip "${KERNSEL_RTC_LIBRARY}")
endif()
