# What a wheel installs beside its Python module. pip puts the analyzer into an environment's bin, so no Python runs
# before the traced program. The libraries go into libexec, because `pip install --target` drops a folder named lib.
set(in_wheel COMPONENT wheel EXCLUDE_FROM_ALL)
install(TARGETS cudaledger RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} ${in_wheel})
install(TARGETS cudaledger_preload cudaledger_heap cudaledger_attach LIBRARY DESTINATION ${SKBUILD_DATA_DIR}/libexec
  ${in_wheel})
install(DIRECTORY include/cudaledger DESTINATION ${SKBUILD_DATA_DIR}/include ${in_wheel})
install(FILES docs/cudaledger.1 DESTINATION ${SKBUILD_DATA_DIR}/share/man/man1 ${in_wheel})
install(FILES analyzer/cli/completion.bash DESTINATION ${SKBUILD_DATA_DIR}/share/bash-completion/completions
  RENAME cudaledger ${in_wheel})
if(CUDALEDGER_BUNDLED_LICENCES)
  install(DIRECTORY ${CUDALEDGER_BUNDLED_LICENCES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses/third-party ${in_wheel})
endif()
