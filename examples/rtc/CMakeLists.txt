if(TARGET kernsel::rtc AND TARGET kernsel::tune)
  kernsel_add_program(rtc_example SOURCES main.cpp LINKS kernsel::rtc kernsel::tune)
endif()
