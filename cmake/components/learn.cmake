find_package(Eigen3 3.4 QUIET NO_MODULE)
kernsel_component(learn
  PACKAGES libeigen3-dev
  NEEDS kernsel_kernsel_FOUND Eigen3_FOUND
  LINKS kernsel::kernsel Eigen3::Eigen)
