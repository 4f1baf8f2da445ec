add_subdirectory(cluster)
add_subdirectory(demo)
add_subdirectory(rtc)
add_subdirectory(hip_launch)
