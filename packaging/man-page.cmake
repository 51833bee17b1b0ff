# cmake -DPROGRAM=... -DVERSION=... -DPAGE=... -P man-page.cmake: fills in the man page.
execute_process(COMMAND "${PROGRAM}" __manual man OUTPUT_VARIABLE COMMANDS
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(READ "${CMAKE_CURRENT_LIST_DIR}/stowage.1.in" page)
string(CONFIGURE "${page}" page @ONLY)
file(WRITE "${PAGE}" "${page}")
