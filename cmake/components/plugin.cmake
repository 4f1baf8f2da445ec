# kernsel::plugin gives a policy plugin the C header, and asks for nothing else, not even C++.
set(kernsel_plugin_FOUND TRUE)
if(NOT TARGET kernsel::plugin)
  add_library(kernsel::plugin INTERFACE IMPORTED GLOBAL)
  target_include_directories(kernsel::plugin INTERFACE "${kernsel_INCLUDE_DIR}")
endif()
