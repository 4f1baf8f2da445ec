include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/kernsel")
configure_package_config_file(cmake/kernsel-config.cmake.in kernsel-config.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_BINDIR)
write_basic_package_version_file(kernsel-config-version.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(DIRECTORY include/kernsel TYPE INCLUDE)
install(DIRECTORY cmake/ DESTINATION "${package_dir}"
  REGEX "/(development|install)\\.cmake$|/kernsel-config\\.cmake\\.in$" EXCLUDE)
install(FILES "${PROJECT_BINARY_DIR}/kernsel-config.cmake"
              "${PROJECT_BINARY_DIR}/kernsel-config-version.cmake" DESTINATION "${package_dir}")
install(FILES LICENSE TYPE DOC)
if(KERNSEL_BUILD_TOOL)
  install(TARGETS kernsel_tool)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_CONTACT "The kernsel authors")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libfmt-dev, libexpected-dev")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
