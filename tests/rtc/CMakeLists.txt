if(TARGET kernsel::rtc)
  kernsel_add_tests(rtc LINKS kernsel::rtc)
endif()
