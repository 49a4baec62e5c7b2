// The notes that each assembly file for aarch64 must end with.
#ifdef __ARM_FEATURE_BTI_DEFAULT
  // One object without this note would turn branch protection off for the whole library.
  .section .note.gnu.property, "a"
  .p2align 3
  .word 4, 16, 5  // The sizes of the name and the property; NT_GNU_PROPERTY_TYPE_0.
  .asciz "GNU"
  .word 0xC0000000, 4, 1, 0  // GNU_PROPERTY_AARCH64_FEATURE_1_AND, its size, BTI, padding.
#endif

  .section .note.GNU-stack, "", %progbits
